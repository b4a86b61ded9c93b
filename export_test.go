package synchronized

import "github.com/go-synchronized/synchronized/internal/lock"

// SideTableLen returns how many plain objects are held or waited for.
func SideTableLen() int { return objects.Len() }

// CountOf reads one of the counters that Stats leaves out.
func CountOf(c *Class, which lock.Counter) uint64 { return c.c.Count(which) }
