<?php
use Shop\Money\Tax;

trait Logs { function log() {} }
class Other { function add() {} }

class Cart extends Other {
    use Logs;
    private Other $other;
    /** Puts an item in. */
    function add($n) { $this->log(); $this->other->add(); }
}

function run() { $cart = new Cart(); $cart->add(1); }
