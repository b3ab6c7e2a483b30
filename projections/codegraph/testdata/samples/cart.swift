import Foundation

protocol Priced { func price() -> Int }
class Base { func log() {} }
struct Other { func add() {} }

class Cart: Base, Priced {
    let other: Other
    init() {}
}

extension Cart {
    /// Puts an item in.
    func add(_ n: Int) { log(); other.add() }
}

func run(cart: Cart) { cart.add(1) }
