package settings

import "embed"

// Source is this package, which the command builds into a program that judges itself.
// So it must import nothing but the standard library.
//
//go:embed settings.go
var Source embed.FS
