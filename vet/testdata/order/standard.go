package order

import "database/sql"

// Replicate nests two connections' callbacks, and so takes the locks of one under those of the other.
func Replicate(from, to *sql.Conn) error {
	return to.Raw(func(any) error {
		return from.Raw(func(any) error { return nil })
	})
}
