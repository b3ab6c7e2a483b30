package commands

// Removed is the result of a command that removes a record.
type Removed struct {
	ID      string `json:"id"`
	Removed bool   `json:"removed"`
}

// Removal reports that a record is removed.
func Removal[K ~string](key K) Removed { return Removed{string(key), true} }
