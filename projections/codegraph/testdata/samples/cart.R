library(stats)
source("money.R")

#' Puts an item in.
cart.add <- function(cart, n = 1) {
  paste("a }", n)
}

Cart <- R6Class("Cart", public = list(
  size = function() 0,
  empty = function() self$size() == 0
))

run <- \(x) cart.add(x)
