package table

import (
	"math/rand/v2"
	"testing"

	_ "github.com/go-synchronized/synchronized/internal/diag/waits" // It observes the waits.
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

func newTable() *Table[int] {
	t := new(Table[int])
	t.Init(make([]Stripe[int], 2), "Keyed", false, lock.TableClass)
	return t
}

// exit reports whether Exit returned.
func exit(t *Table[int], k Key[int], id sys.ID) bool {
	return locktest.Recovered(func() { t.Exit(k.Hash, k.Key, id, watch.Exclusive) }) == nil
}

// Keys move between the slot and the chain, and none may notice another.
func TestKeysThatCollideMatchAModel(t *testing.T) {
	type hold struct {
		id sys.ID
		n  int
	}
	ids := []sys.ID{sys.NewID(), sys.NewID()}
	for seed := range uint64(30) {
		table, rng, model := newTable(), rand.New(rand.NewPCG(seed, 0)), map[int]hold{}
		for step := range 1000 {
			k, id := key(rng.IntN(4)), ids[rng.IntN(len(ids))]
			h, held := model[k.Key]
			var ok bool
			switch call := rng.IntN(10); {
			case call < 3+step/100%2*3: // Holds pile up and drain by turns.
				ok = table.TryEnter(k.Hash, k.Key, id, watch.Exclusive) == (!held || h.id == id)
				if !held || h.id == id {
					model[k.Key] = hold{id, h.n + 1}
				}
			case call < 9:
				ok = exit(table, k, id) == (h.id == id)
				if h.id == id && h.n == 1 {
					delete(model, k.Key)
				} else if h.id == id {
					model[k.Key] = hold{id, h.n - 1}
				}
			default:
				if h.id == id {
					table.mustHold(k.Hash, k.Key, id, step%2 == 0, "")
				}
				holds := table.Holds(k.Hash, k.Key, id, watch.Exclusive)
				ok = h.id == id && holds == h.n || h.id != id && holds == 0
			}
			if !ok || table.Len() != len(model) || table.Inspect(k.Hash, k.Key).Holds != model[k.Key].n {
				t.Fatalf("seed %d, step %d: key %d differs from the model, %v", seed, step, k.Key, model)
			}
		}
	}
}
