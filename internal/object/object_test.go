//go:build !explore

package object

import (
	"fmt"
	"reflect"
	"testing"

	_ "github.com/go-synchronized/synchronized/internal/diag/waits" // the observer, which every wait needs
	"github.com/go-synchronized/synchronized/internal/lock"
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

// Reflection makes more types than there are places, so that some of them must share one.
func TestOnlyATypeThatIsItsOwnBaseIsTakenForOne(t *testing.T) {
	type base struct{ _ int }
	type derived struct{ base }
	Know(reflect.TypeFor[lock.Lock](), func(any) (*lock.Lock, bool) { return nil, false })
	defer func(before typeMap[shape]) { shapes = before }(shapes)
	known := 0
	for n := range 2 * len(ownBases) {
		obj := reflect.New(reflect.ArrayOf(n+1, reflect.TypeFor[byte]())).Interface()
		locktest.Equal(t, "whether a new type is known", words(obj).isOwnBase(), false)
		locktest.Equal(t, "its ID", Of(obj), words(obj))
		if words(obj).isOwnBase() {
			known++
			locktest.Equal(t, "whether its nil is", ID{typ: words(obj).typ}.isOwnBase(), false)
		}
	}
	if known == 0 {
		t.Error("no type is known")
	}
	clear(ownBases[:])
	for _, obj := range []any{&derived{base{}}, make(chan int), map[int]int{}} {
		Of(obj)
		locktest.Equal(t, fmt.Sprintf("whether a %T is its own ID", obj), words(obj).isOwnBase(), false)
	}
}
