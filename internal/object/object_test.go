//go:build !explore

package object

import (
	"testing"

	_ "github.com/go-synchronized/synchronized/internal/diag/waits" // the observer, which every wait needs
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

func TestTheSideTableIsMadeOnceAtItsFirstUse(t *testing.T) {
	locktest.Equal(t, "Len", Len(), 0)
	locktest.Equal(t, "the table before any use", made.Load(), nil)
	defer made.Store(nil)
	const workers = 8
	for range 50 {
		made.Store(nil)
		count, tables := new(int), [workers]*sideTable{}
		locktest.Together(t, workers, func(i int) {
			words(count).Do(sys.Self(), func() { *count++; tables[i] = side() })
		})
		locktest.Equal(t, "the count", *count, workers)
		for _, seen := range tables {
			locktest.Equal(t, "the table that a first user saw", seen, made.Load())
		}
	}
}
