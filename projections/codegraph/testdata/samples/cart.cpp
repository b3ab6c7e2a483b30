#include <vector>

struct Base { void log() {} };
struct Other { void put() {} };

class EXPORT Cart : public Base {
  Other *other;
public:
  Cart() {}
  void put(int n);
};

// Puts an item in.
void Cart::put(int n) { log(); other->put(); }

void go(Cart &cart) { cart.put(1); }
