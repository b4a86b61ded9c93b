// Package source is how the command gets the library's source from the root
// package, which exports nothing for it.
package source

import "embed"

// Key is a key type that no other program can name.
type Key struct{}

// Files returns the source when given a *synchronized.Keyed[Key].
var Files func(keyed any) embed.FS
