// Package private gives the library's other modules what the root package can do
// for them and doesn't export.
package private

// NewClass returns a *synchronized.Class that only names its locks. It is not among
// the Classes, and the order check doesn't count its locks as one. The root package
// sets it as the program starts.
var NewClass func(name string, showKeys bool) any
