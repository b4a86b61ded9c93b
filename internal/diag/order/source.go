package order

import "embed"

// Source is this package, which the command builds into a program that judges itself.
// The linker leaves it out of every other program.
//
//go:embed graph.go detour.go
var Source embed.FS
