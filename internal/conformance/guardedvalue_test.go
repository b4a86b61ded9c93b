package conformance_test

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

func guardedOf[T any](value T) *synchronized.Guarded[T] {
	g := new(synchronized.Guarded[T])
	g.Store(value)
	return g
}

func TestV4_FormatPrintsTheValueUnlessItIsLocked(t *testing.T) {
	type point struct{ X, Y float64 }
	g := guardedOf(point{1, 2.5})
	for _, format := range []string{"%v", "%+v", "%#v", "%6.2f"} {
		locktest.Equal(t, format, fmt.Sprintf(format, g), fmt.Sprintf(format, point{1, 2.5}))
	}
	locktest.Equal(t, "a value whose pointer formats", fmt.Sprint(guardedOf(*big.NewInt(12))), "12")
	g.Do(func(*point) {
		locktest.Equal(t, "the text in its own section", fmt.Sprint(g), "<locked>")
		locktest.Elsewhere(t, func() { locktest.Equal(t, "the text", fmt.Sprint(g), "<locked>") })
	})
}

func TestV4_PrintingTheStructAroundAGuardedShowsNothingOfTheValue(t *testing.T) {
	var service struct {
		Public  synchronized.Guarded[map[string]int]
		private synchronized.Guarded[map[string]int]
		pointer *synchronized.Guarded[map[string]int]
	}
	stock := map[string]int{"unguarded": 1}
	service.Public.Store(stock)
	service.private.Store(stock)
	service.pointer = guardedOf(stock)
	for _, format := range []string{"%v", "%+v", "%#v", "%s", "%q"} {
		if text := fmt.Sprintf(format, &service); strings.Contains(text, "unguarded") {
			t.Errorf("%s read the value: %s", format, text)
		}
	}
}

type savedLedger struct {
	Name     string
	Balances synchronized.Guarded[map[string]int]
}

func TestV4_JSONMakesARoundTripThroughAGrowingSlice(t *testing.T) {
	want := "[" + strings.Repeat(`{"Name":"a","Balances":{"ann":1}},`, 99) + `{"Name":"b","Balances":null}]`
	var ledgers []savedLedger
	locktest.Is(t, json.Unmarshal([]byte(want), &ledgers), nil)
	got, err := json.Marshal(ledgers)
	locktest.Is(t, err, nil)
	locktest.Equal(t, "the JSON", string(got), want)
}

func TestV4_JSONWaitsForASection(t *testing.T) {
	eachGuarded(t, func(t *testing.T, g *synchronized.Guarded[int]) {
		var call *locktest.Call
		g.Do(func(n *int) {
			call = locktest.Go(t, func() {
				data, _ := json.Marshal(g)
				locktest.Equal(t, "the JSON", string(data), "1")
			}).Blocks()
			*n = 1
		})
		call.Wait()
		g.Do(func(n *int) {
			call = locktest.Go(t, func() { locktest.Is(t, json.Unmarshal([]byte("3"), g), nil) }).Blocks()
			*n = 2
		})
		call.Wait()
		locktest.Equal(t, "the value", g.Load(), 3)
	})
}

func TestV4_DecodingKeepsWhatItDoesNotMentionAndBadInputChangesNothing(t *testing.T) {
	type limits struct{ Low, High int }
	g := guardedOf(limits{1, 2})
	locktest.Is(t, json.Unmarshal([]byte(`{"High": 3}`), g), nil)
	if json.Unmarshal([]byte(`{"Low": 8, "High": "nine"}`), g) == nil {
		t.Error("a string was decoded as an int")
	}
	locktest.Equal(t, "the value", g.Load(), limits{1, 3})
}

// copyByReflection makes the copy that go vet would object to.
func copyByReflection[T any](original *T) *T {
	copied := new(T)
	reflect.ValueOf(copied).Elem().Set(reflect.ValueOf(original).Elem())
	return copied
}

func TestV4_AnEncoderThatCannotReachTheValueFails(t *testing.T) {
	var ledger savedLedger
	ledger.Balances.Store(map[string]int{"ann": 1})
	_, byValue := json.Marshal(reflect.ValueOf(&ledger).Elem().Interface())
	_, asXML := xml.Marshal(&ledger)
	for _, err := range []error{byValue, asXML} {
		wantText(t, fmt.Sprint(err), "only as JSON", "pointer")
	}
}

func TestV5_LoadRefusesAValueThatItsCopyWouldShare(t *testing.T) {
	type deep struct {
		_     int
		inner [2]struct{ names []string }
	}
	varying := guardedOf([2]any{1, "two"})
	varying.Load()
	varying.Store([2]any{1, map[int]int{}})
	for shared, load := range map[string]func(){
		"map[string]int": func() { new(synchronized.Guarded[map[string]int]).Load() },
		"[]uint8":        func() { guardedOf([]byte("text")).Load() },
		"[]string":       func() { guardedOf(deep{inner: [2]struct{ names []string }{{names: nil}}}).Load() },
		"map[int]int":    func() { varying.Load() },
	} {
		locktest.Panics(t, nil, load, "share a "+shared, "Do")
	}
	varying.Do(func(*[2]any) {}) // The refusal left it free and sound.
}

func TestV5_LoadCopiesPointers(t *testing.T) {
	type allowed struct {
		stock *map[string]int
		at    time.Time
		err   error
		done  chan []int
		_     [0][]int
	}
	want := allowed{stock: new(map[string]int), at: time.Now(), err: errors.New("a pointer"), done: make(chan []int)}
	if got := guardedOf(want).Load(); !reflect.DeepEqual(got, want) {
		t.Errorf("loaded %v, want %v", got, want)
	}
}

func TestV6_ACopyMadeAfterUsePanics(t *testing.T) {
	original := guardedOf(1)
	copies := []*synchronized.Guarded[int]{copyByReflection(original)}
	original.Do(func(*int) { copies = append(copies, copyByReflection(original)) })
	for _, g := range copies {
		for _, use := range []func(){
			func() { g.Do(func(*int) {}) },
			func() { _ = g.DoContext(t.Context(), leaveAsIs) },
			func() { _ = g.When(t.Context(), always, leaveAsIs) },
			func() { _ = g.Repair(leaveAsIs) },
			func() { _ = synchronized.DoBoth(t.Context(), original, g, func(_, _ *int) error { return nil }) },
			func() { g.Load() },
			func() { g.Store(2) },
			func() { _, _ = g.MarshalJSON() },
			func() { _ = g.UnmarshalJSON([]byte("2")) },
		} {
			locktest.Panics(t, nil, use, "copied")
		}
	}
	locktest.Equal(t, "the original", original.Load(), 1)
}

func TestV6_ACopyMadeBeforeUseWorks(t *testing.T) {
	var unused, decoded synchronized.Guarded[int]
	copyByReflection(&unused).Store(1)
	locktest.Equal(t, "the original", unused.Load(), 0)

	locktest.Is(t, json.Unmarshal([]byte("2"), &decoded), nil)
	locktest.Equal(t, "the moved value", copyByReflection(&decoded).Load(), 2)
	locktest.Panics(t, nil, func() { decoded.Load() }, "copied")
}

func TestV6_FirstUsesAtOnceShareOneValue(t *testing.T) {
	values := make([]synchronized.Guarded[int], 2000)
	locktest.Together(t, 4, func(int) {
		for i := range values {
			values[i].Do(func(n *int) { *n++ })
		}
	})
	for i := range values {
		locktest.Equal(t, "the count", values[i].Load(), 4)
	}
}

func TestA6_AUsedGuardedKeepsNoFinalizerFromRunning(t *testing.T) {
	var finalized atomic.Bool
	runtime.SetFinalizer(guardedOf(1), func(*synchronized.Guarded[int]) { finalized.Store(true) })
	locktest.Collected(t, "the finalizer runs", finalized.Load)
}

func TestV4_DecodingThatFailsMidwayPoisons(t *testing.T) {
	type state struct {
		N     int
		Extra any
	}
	var g synchronized.Guarded[state]
	g.Store(state{N: 1, Extra: new(int)})
	if json.Unmarshal([]byte(`{"N":2,"Extra":"text"}`), &g) == nil {
		t.Fatal("text was decoded into a number")
	}
	locktest.Panics(t, synchronized.ErrPoisoned, func() { g.Load() }, "UnmarshalJSON")
}
