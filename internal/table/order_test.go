package table

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

const keys = 9

// key gives three keys each hash, and all of them one stripe.
func key(k int) Key[int] { return Key[int]{Hash: uint64(k % 3), Key: k} }

func randomKeys(rng *rand.Rand) (set []Key[int]) {
	for range rng.IntN(2 * keys) {
		set = append(set, key(rng.IntN(keys)))
	}
	return set
}

func TestOrderAgreesOnKeysThatCollide(t *testing.T) {
	for seed := range uint64(200) {
		table, rng := newTable(), rand.New(rand.NewPCG(seed, 0))
		table.TryEnter(key(0).Hash, 0, sys.Self(), watch.Exclusive) // One key is in the slot.
		var before [keys][keys]bool
		var dones []func()
		for range 4 {
			set := randomKeys(rng)
			ordered, done := table.Order(slices.Clone(set))
			dones = append(dones, done)
			for k := range keys {
				locktest.Equal(t, "whether a key is in the order", slices.Contains(ordered, key(k)), slices.Contains(set, key(k)))
			}
			for i, a := range ordered {
				for _, b := range ordered[i+1:] {
					if before[a.Key][b.Key] = true; before[b.Key][a.Key] {
						t.Fatalf("seed %d: %v repeats a key, or disagrees with an earlier order", seed, ordered)
					}
				}
			}
		}
		for _, done := range dones {
			done()
		}
		locktest.Equal(t, "Exit of the held key", exit(table, key(0), sys.Self()), true)
		locktest.Equal(t, "Len", table.Len(), 0)
	}
}

func TestEnteringInOrderNeverDeadlocks(t *testing.T) {
	table := newTable()
	var holders [keys]sys.ID
	locktest.Together(t, 4, func(worker int) {
		rng, id := rand.New(rand.NewPCG(1, uint64(worker))), sys.Self()
		for range 500 {
			set, done := table.Order(randomKeys(rng))
			for _, k := range set {
				locktest.Is(t, table.Enter(watch.Plain, k.Hash, k.Key, id, watch.Exclusive), nil)
				holders[k.Key] = id
			}
			runtime.Gosched()
			for _, k := range set {
				locktest.Equal(t, "the holder", holders[k.Key], id)
				exit(table, k, id)
			}
			done()
		}
	})
	locktest.Equal(t, "Len", table.Len(), 0)
}
