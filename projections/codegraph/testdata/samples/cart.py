import os.path
from money import tax as levy

class Base:
    def log(self): pass

class Other:
    def add(self): pass

class Cart(Base):
    def __init__(self):
        self.other = Other()

    def add(self, n):
        """Puts an item in."""
        self.log()
        self.other.add()

    @property
    def size(self): return 0

def run():
    cart = Cart()
    cart.add(1)
