package es

// OrNull returns nil for the zero value, for a result that shows unset fields as null.
func OrNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
