// Package names puts locks and their holders into words, without running any of
// the user's code.
package names

import (
	"fmt"
	"sync"

	"github.com/go-synchronized/synchronized/internal/sys"
)

var holders sync.Map // sys.ID to string

// SetHolder gives a name to an ID that is not a goroutine's.
func SetHolder(id sys.ID, name string) { holders.Store(id, name) }

// ForgetHolder undoes SetHolder.
func ForgetHolder(id sys.ID) { holders.Delete(id) }

// Holder returns the name of id, or "" for 0.
func Holder(id sys.ID) string {
	switch {
	case id == 0:
		return ""
	case id.IsProxy():
		return fmt.Sprintf("an Acquire by goroutine %d", id.Number())
	case !id.IsOwner():
		return fmt.Sprintf("goroutine %d", id.Number())
	}
	if name, ok := holders.Load(id); ok {
		return name.(string)
	}
	return fmt.Sprintf("owner %d", id.Number())
}
