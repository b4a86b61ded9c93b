package wire

import "embed"

// Source is this package, for the overlay.
//
//go:embed wire.go
var Source embed.FS
