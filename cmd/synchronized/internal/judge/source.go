package judge

import "embed"

// Source is this package, for a program that judges itself.
//
//go:embed *.go
var Source embed.FS
