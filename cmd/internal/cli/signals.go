package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// untilSignal ends the context at SIGINT or SIGTERM, and the process at a second one.
func untilSignal(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		second := <-signals
		os.Exit(128 + int(second.(syscall.Signal)))
	}()
	return ctx
}
