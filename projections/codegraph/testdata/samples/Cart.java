import java.util.List;

interface Priced { int price(); }
class Base { void log() {} }
class Other { void add() {} }

class Cart extends Base implements Priced {
  Other other;
  Cart() {}
  /** Puts an item in. */
  @Deprecated
  void add(int n) { log(); other.add(); }
  public int price() { return 0; }
  int price(int tax) { return tax; }
  static void run() { var cart = new Cart(); cart.add(1); }
}
