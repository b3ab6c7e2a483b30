require "json"

module Logs
  def log; end
end

class Other
  def add; end
end

class Cart < Other
  include Logs

  # Puts an item in.
  def add(n)
    log
  end
end

def run
  cart = Cart.new
  cart.add(1)
end
