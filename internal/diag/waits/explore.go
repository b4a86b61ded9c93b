//go:build explore

package waits

import "github.com/go-synchronized/synchronized/internal/sys"

// Registered reports whether id has a wait in the registry.
func Registered(id sys.ID) bool { return registered(id) }
