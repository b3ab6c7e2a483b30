package projections

var Queue = queue
