package conformance_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

func poison(g *synchronized.Guarded[int]) {
	locktest.Recovered(func() { g.Do(func(*int) { panic("halfway") }) })
}

// wantPoisoned checks that every call but Repair and Store refuses g, and leaves it free.
func wantPoisoned(t *testing.T, g *synchronized.Guarded[int]) {
	t.Helper()
	ran := func(*int) error { t.Error("a section ran on a poisoned value"); return nil }
	locktest.Panics(t, synchronized.ErrPoisoned, func() { g.Do(func(n *int) { _ = ran(n) }) }, "Repair")
	locktest.Panics(t, synchronized.ErrPoisoned, func() { g.Load() })
	_, encoding := json.Marshal(g)
	other := new(synchronized.Guarded[int])
	for _, err := range []error{
		g.DoContext(t.Context(), ran),
		g.When(t.Context(), func(n *int) bool { return ran(n) == nil }, ran),
		synchronized.DoBoth(t.Context(), g, other, func(n, _ *int) error { return ran(n) }),
		encoding,
		json.Unmarshal([]byte("1"), g),
	} {
		locktest.Is(t, err, synchronized.ErrPoisoned)
	}
	locktest.Equal(t, "the text", fmt.Sprint(g), "<poisoned>")
	locktest.Equal(t, "Holds", synchronized.Inspect(g).Holds, 0)
	locktest.Equal(t, "the other value of DoBoth", other.Load(), 0)
}

func TestV1_ASectionThatDoesNotReturnPoisons(t *testing.T) {
	eachGuarded(t, func(t *testing.T, g *synchronized.Guarded[int]) {
		for _, end := range []func(){func() { panic("halfway") }, runtime.Goexit} {
			section := func(*int) error { end(); return nil }
			for _, call := range []func(){
				func() { g.Do(func(*int) { end() }) },
				func() { _ = g.DoContext(t.Context(), section) },
				func() { _ = g.When(t.Context(), always, section) },
				func() { _ = g.When(t.Context(), func(*int) bool { end(); return true }, leaveAsIs) },
				func() { _ = g.Repair(section) },
				func() { _ = synchronized.DoBoth(t.Context(), g, g, func(n, _ *int) error { return section(n) }) },
			} {
				locktest.Elsewhere(t, func() { locktest.Recovered(call) })
				wantPoisoned(t, g)
				g.Store(7)
				locktest.Equal(t, "the value", g.Load(), 7)
			}
		}
	})
}

func TestV1_ASectionThatRunsDuringAPanicDoesNotPoison(t *testing.T) {
	var g synchronized.Guarded[int]
	locktest.Recovered(func() {
		defer g.Do(func(n *int) { *n++ })
		panic("elsewhere")
	})
	locktest.Equal(t, "the value", g.Load(), 1)
}

type clumsy struct{}

func (clumsy) update(*int) { panic("a secret") }

func TestV1_ThePoisonNamesItsSectionOnOneLine(t *testing.T) {
	var g synchronized.Guarded[int]
	_, _, line, _ := runtime.Caller(0)
	literal := func(*int) { panic("a secret") }
	for want, section := range map[string]func(*int){fmt.Sprintf("(poison_test.go:%d)", line+1): literal, "clumsy.update ": clumsy{}.update} {
		g.Store(0)
		locktest.Recovered(func() { g.Do(section) })
		locktest.Recovered(func() { _ = g.Repair(func(*int) error { panic("not the cause") }) })
		text := g.DoContext(t.Context(), leaveAsIs).Error()
		if !strings.Contains(text, want) || strings.ContainsAny(text, "/\n") || strings.Contains(text, "secret") {
			t.Errorf("the error is %q; want one line with %q, and no path or panic value", text, want)
		}
	}
}

func TestV1_RepairClearsThePoisonOnlyIfItSucceeds(t *testing.T) {
	eachGuarded(t, func(t *testing.T, g *synchronized.Guarded[int]) {
		own := errors.New("beyond repair")
		locktest.Is(t, g.Repair(func(n *int) error { *n = 5; return own }), own)
		locktest.Equal(t, "a sound value after a failed repair", g.Load(), 5)
		poison(g)
		locktest.Is(t, g.Repair(func(*int) error { return own }), own)
		wantPoisoned(t, g)
		locktest.Is(t, g.Repair(func(n *int) error { *n++; return nil }), nil)
		locktest.Equal(t, "the value", g.Load(), 6)
	})
}

func TestV1_WaitersAndEntrantsAreToldOfThePoison(t *testing.T) {
	eachGuarded(t, func(t *testing.T, g *synchronized.Guarded[int]) {
		var calls []*locktest.Call
		told := func(call func() error) {
			calls = append(calls, locktest.Go(t, func() { locktest.Is(t, call(), synchronized.ErrPoisoned) }).Blocks())
		}
		for range 3 {
			told(func() error { return g.When(context.Background(), atLeast(1), leaveAsIs) })
		}
		locktest.Recovered(func() {
			g.Do(func(n *int) {
				told(func() error { return g.DoContext(t.Context(), leaveAsIs) })
				*n = 1
				panic("halfway")
			})
		})
		locktest.WaitAll(calls...)
	})
}

func TestV3_DoBothMovesBetweenTwoValuesInEitherOrder(t *testing.T) {
	for _, check := range []bool{false, true} {
		in := diagnose(t, synchronized.Diagnostics{Check: check, StallAfter: never})
		var accounts [2]synchronized.Guarded[int]
		locktest.Together(t, 4, func(worker int) {
			for range 200 {
				locktest.Is(t, synchronized.DoBoth(t.Context(), &accounts[worker%2], &accounts[1-worker%2], func(from, to *int) error {
					locktest.Equal(t, "the total", *from+*to, 0)
					*from -= worker
					runtime.Gosched()
					*to += worker
					return nil
				}), nil)
			}
		})
		locktest.Equal(t, "the first balance", accounts[0].Load(), 400)
		in.wantNone()
	}
}

func TestV3_DoBothTakesOneValueOnce(t *testing.T) {
	var g synchronized.Guarded[int]
	own := errors.New("the section's own")
	locktest.Is(t, synchronized.DoBoth(t.Context(), &g, &g, func(a, b *int) error {
		locktest.Equal(t, "the second pointer", b, a)
		*a++
		return own
	}), own)
	locktest.Equal(t, "the value", g.Load(), 1)
}

func TestV3_DoBothThatFailsHoldsNeitherAndOneThatPanicsPoisonsBoth(t *testing.T) {
	var pair [2]synchronized.Guarded[int]
	both := func(ctx context.Context) error {
		return synchronized.DoBoth(ctx, &pair[0], &pair[1], func(_, _ *int) error { panic("halfway") })
	}
	for i := range pair {
		busy, other := &pair[i], &pair[1-i]
		busy.Do(func(*int) {
			ctx, cancel := context.WithCancel(t.Context())
			call := locktest.Go(t, func() { locktest.Is(t, both(ctx), context.Canceled) }).Blocks()
			cancel()
			call.Wait()
			locktest.Equal(t, "holds on the other", synchronized.Inspect(other).Holds, 0)
		})
		poison(busy)
		locktest.Is(t, both(t.Context()), synchronized.ErrPoisoned)
		locktest.Equal(t, "the other value", other.Load(), 0)
		busy.Store(0)
	}
	locktest.Equal(t, "the panic", locktest.Recovered(func() { _ = both(t.Context()) }), "halfway")
	wantPoisoned(t, &pair[0])
	wantPoisoned(t, &pair[1])
}
