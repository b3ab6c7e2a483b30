import * as money from "./money";

interface Priced { price(): number }
class Base { log(): void {} }
class Other { add(): void {} }

export class Cart extends Base implements Priced {
  constructor(private other: Other) { super(); }
  // Puts an item in.
  add(n: number): void { this.log(); this.other.add(); }
  price(): number { return 0; }
}

function run(cart: Cart) { cart.add(1); }
