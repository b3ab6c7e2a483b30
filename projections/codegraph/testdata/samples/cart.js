import { tax } from "./money.js";
const fs = require("fs");

class Base { log() {} }
class Other { add() {} }

export class Cart extends Base {
  /** Puts an item in. */
  add(n) { this.log(); }
  get size() { return 0; }
  set size(n) {}
}

const run = () => {
  const cart = new Cart();
  cart.add(1);
};
