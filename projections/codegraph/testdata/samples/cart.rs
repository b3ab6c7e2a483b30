use std::fmt::{Debug, Display};

trait Priced { fn price(&self) -> u32; }
struct Other;
impl Other { fn add(&self) {} }
struct Cart { other: Other }

impl Cart {
    fn new() -> Self { todo!() }
    /// Puts an item in.
    #[inline]
    fn add(&self, n: u32) { self.other.add() }
}

impl Priced for Cart { fn price(&self) -> u32 { 0 } }

fn run() { let cart = Cart::new(); cart.add(1); }
