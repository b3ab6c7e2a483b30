package commands

import "context"

// Later does work that the reply does not wait for. A crash may lose it.
func (k *Kernel) Later(ctx context.Context, work func(context.Context)) {
	done := make(chan struct{})
	k.later.Store(done, nil)
	go func() {
		defer close(done)
		defer k.later.Delete(done)
		work(context.WithoutCancel(ctx))
	}()
}

// Settle waits for what Later has begun on this node.
func (k *Kernel) Settle() {
	var pending []chan struct{}
	for done := range k.later.Range {
		pending = append(pending, done.(chan struct{}))
	}
	for _, done := range pending {
		<-done
	}
}
