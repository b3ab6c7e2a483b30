using System.Text;

interface IPriced { int Price(); }
class Base { public void Log() {} }
class Other { public void Add() {} }

class Cart : Base, IPriced {
  Other other;
  /// Puts an item in.
  public void Add(int n) { Log(); other.Add(); }
  public int Size { get; set; }
  static void Run() { var cart = new Cart(); cart.Add(1); }
}
