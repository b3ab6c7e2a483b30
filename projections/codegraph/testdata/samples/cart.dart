import 'package:shop/money.dart' as money;

mixin Logs { void log() {} }
class Other { void add() {} }

abstract class Cart<T> extends Other with Logs {
  final Other other;
  Cart(this.other);
  Cart.empty() : other = Other();

  /// Puts an item in.
  @override
  Future<void> add([int n = 1]) async { print('${n > 1 ? '}' : log()}'); other.add(); }
  int get size => 0;
  set size(int n) {}
}

void run(Cart cart) => cart.add(1);
