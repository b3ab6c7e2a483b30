package shop

import "fmt"

type Base struct{}

func (b *Base) log() {}

type Cart struct {
	Base
	other *Other
}

type Other struct{}

func (o Other) add() {}

// add puts an item in.
func (c *Cart) add(n int) { c.log(); c.other.add(); fmt.Println(n) }

func newCart() *Cart { return nil }

func run() {
	cart := newCart()
	cart.add(1)
}
