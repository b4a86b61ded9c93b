//go:build explore

package object

// Retune calls [table.Table.Retune] on the side table.
func Retune() { side().Retune() }
