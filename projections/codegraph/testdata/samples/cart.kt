import kotlin.math.max

open class Root {
    fun note() {}
}

class Spare {
    fun put() {}
}

class Basket(val spare: Spare) : Root() {
    /** Puts an item in. */
    fun put(n: Int) {
        note()
        spare.put()
    }
}

fun run() {
    val basket = Basket(Spare())
    basket.put(1)
}
