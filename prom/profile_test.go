package prom_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/google/pprof/profile"
)

// The tests of the lock profile are here because the library's own module may not
// depend on pprof's parser.

func collect(t *testing.T, check bool) {
	t.Cleanup(synchronized.SetDiagnostics(synchronized.Diagnostics{}))
	synchronized.SetDiagnostics(synchronized.Diagnostics{Profile: true, Check: check, StallAfter: time.Hour})
}

func read(t *testing.T) *profile.Profile {
	t.Helper()
	var b bytes.Buffer
	locktest.Is(t, synchronized.WriteProfile(&b), nil)
	p, err := profile.Parse(&b)
	locktest.Is(t, err, nil)
	return p
}

const contentions, delay, holds, held = 0, 1, 2, 3

// sum adds up a value over the samples that have this function in their stack, or all for "".
func sum(p *profile.Profile, value int, function string) (n int64) {
	for _, s := range in(p, function) {
		n += s.Value[value]
	}
	return n
}

func in(p *profile.Profile, function string) (samples []*profile.Sample) {
	for _, s := range p.Sample {
		for _, l := range s.Location {
			if strings.HasSuffix(l.Line[0].Function.Name, function) {
				samples = append(samples, s)
				break
			}
		}
	}
	return samples
}

// A section runs f in one sort of hold.
type section func(ctx context.Context, f func() error) error

func slowHolder(do section, f func())             { _ = do(context.Background(), func() error { f(); return nil }) }
func quickWaiter(ctx context.Context, do section) { _ = do(ctx, func() error { return nil }) }

type scenario struct {
	name    string
	holder  section
	waiters []section
	labels  string
}

func scenarios() []scenario {
	var (
		mutex, fair, classed = new(synchronized.Mutex), new(synchronized.RWMutex), new(synchronized.Monitor)
		rw, rwm              = new(synchronized.RWMutex), new(synchronized.RWMonitor)
		keyed, rwKeyed       = new(synchronized.Keyed[int]), new(synchronized.RWKeyed[string])
		guarded, object      = new(synchronized.Guarded[int]), new(bytes.Buffer)
	)
	fair.SetClass(synchronized.NewClass("fair", synchronized.ClassOptions{Fair: true}))
	classed.SetClass(synchronized.NewClass("accounts", synchronized.ClassOptions{Bias: synchronized.BiasEager}))
	rwKeyed.SetClass(synchronized.NewClass("paths", synchronized.ClassOptions{}))
	writeKey := func(ctx context.Context, f func() error) error { return rwKeyed.DoContext(ctx, "a/b", f) }
	readKey := func(ctx context.Context, f func() error) error { return rwKeyed.RDoContext(ctx, "a/b", f) }
	alone := func(name, labels string, do section) scenario {
		return scenario{name, do, []section{do, do, do}, labels}
	}
	all := []scenario{
		alone("Mutex", "map[lock:[Mutex]]", mutex.DoContext),
		alone("Monitor", "map[class:[accounts] lock:[Monitor]]", classed.DoContext),
		alone("Keyed", "map[key:[7] lock:[Keyed]]", func(ctx context.Context, f func() error) error { return keyed.DoContext(ctx, 7, f) }),
		alone("object", "map[lock:[*bytes.Buffer]]", func(ctx context.Context, f func() error) error { return synchronized.DoContext(ctx, object, f) }),
		alone("Guarded", "map[lock:[Guarded]]", func(ctx context.Context, f func() error) error {
			return guarded.DoContext(ctx, func(*int) error { return f() })
		}),
	}
	sides := func(name, labels string, write, read section) {
		all = append(all,
			scenario{name + ", writing", write, []section{read, write, read}, labels},
			scenario{name + ", reading", read, []section{write, write, read}, labels})
	}
	sides("RWMutex", "map[lock:[RWMutex]]", rw.DoContext, rw.RDoContext)
	sides("fair RWMutex", "map[class:[fair] lock:[RWMutex]]", fair.DoContext, fair.RDoContext)
	sides("RWMonitor", "map[lock:[RWMonitor]]", rwm.DoContext, rwm.RDoContext)
	sides("RWKeyed", "map[class:[paths] key:[a/b] lock:[RWKeyed]]", writeKey, readKey)
	return all
}

// However the machine schedules them, all of the waiters are asleep throughout the
// holder's pause, and none waits outside the whole run.
func TestTheHolderIsCharged(t *testing.T) {
	const pause = 10 * time.Millisecond
	for _, giveUp := range []bool{false, true} {
		for _, s := range scenarios() {
			t.Run(fmt.Sprintf("%s, giving up %v", s.name, giveUp), func(t *testing.T) {
				collect(t, false)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				var waiters []*locktest.Call
				var paused time.Time
				start := time.Now()
				slowHolder(s.holder, func() {
					for _, do := range s.waiters {
						waiters = append(waiters, locktest.Go(t, func() { quickWaiter(ctx, do) }).Blocks())
					}
					time.Sleep(pause)
					paused = time.Now()
					if giveUp {
						cancel()
						locktest.WaitAll(waiters...)
					}
				})
				locktest.WaitAll(waiters...)
				n, p := time.Duration(len(waiters)), read(t)
				if got := time.Duration(sum(p, delay, ".slowHolder")); got < n*pause || got > n*time.Since(start) {
					t.Fatalf("the holder is charged %v in\n%v", got, p)
				}
				if got := time.Duration(sum(p, delay, ".quickWaiter")); got > n*time.Since(paused) {
					t.Errorf("the waiters are charged %v in\n%v", got, p)
				}
				if got := sum(p, contentions, ".slowHolder"); got < int64(n) {
					t.Errorf("the holder has %d contentions", got)
				}
				locktest.Equal(t, "the labels", fmt.Sprint(in(p, ".slowHolder")[0].Label), s.labels)
				locktest.Equal(t, "the time held, without Check", sum(p, held, ""), 0)
			})
		}
	}
}

func TestAWaitOnAConditionEndsAHold(t *testing.T) {
	var monitor synchronized.Monitor
	var mutex synchronized.Mutex
	cond := synchronized.NewCond(&mutex)
	for name, c := range map[string]struct {
		sync.Locker
		wait, notify func()
	}{"Monitor": {&monitor, monitor.Wait, monitor.Notify}, "Cond": {&mutex, cond.Wait, cond.Signal}} {
		t.Run(name, func(t *testing.T) {
			collect(t, false)
			c.Lock()
			notifier := locktest.Go(t, func() {
				c.Lock()
				defer c.Unlock()
				c.notify()
			}).Blocks()
			_, _, line, _ := runtime.Caller(0)
			c.wait()
			c.Unlock()
			notifier.Wait()
			p := read(t)
			if !strings.Contains(p.String(), fmt.Sprintf("profile_test.go:%d:", line+1)) {
				t.Errorf("line %d is not in\n%v", line+1, p)
			}
		})
	}
}

func TestCheckAddsEveryHold(t *testing.T) {
	const pause = time.Millisecond
	for _, s := range scenarios() {
		t.Run(s.name, func(t *testing.T) {
			collect(t, true)
			start := time.Now()
			for range 3 {
				slowHolder(s.holder, func() { time.Sleep(pause) })
			}
			p := read(t)
			locktest.Equal(t, "holds and delay", fmt.Sprint(sum(p, holds, ".slowHolder"), sum(p, delay, "")), "3 0")
			if got := time.Duration(sum(p, held, ".slowHolder")); got < 3*pause || got > time.Since(start) {
				t.Errorf("it was held for %v", got)
			}
			locktest.Equal(t, "the labels", fmt.Sprint(p.Sample[0].Label), s.labels)
		})
	}
}

func TestKeysStayText(t *testing.T) {
	collect(t, true)
	var keyed synchronized.Keyed[string]
	want := map[string]string{
		"plain é": "plain é", "a\n\x1b[2J\xff": `"a\n\x1b[2J\xff"`, "": `""`, "(other)": `"(other)"`,
		strings.Repeat("x", 500): `"` + strings.Repeat("x", 100) + `"...`,
	}
	for key := range want {
		keyed.Do(key, func() {})
	}
	got := map[string]bool{}
	for _, s := range read(t).Sample {
		got[s.Label["key"][0]] = true
	}
	for _, label := range want {
		locktest.Equal(t, "there is a label "+label, got[label], true)
	}
}

func heap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestAMillionKeysLeaveMemoryFlat(t *testing.T) {
	keys := 1_000_000
	if testing.Short() {
		keys /= 10
	}
	collect(t, true)
	var keyed synchronized.Keyed[int]
	var early int64
	for key := range keys {
		keyed.Do(key, func() {})
		if key == 20_000 {
			early = heap()
		}
		if key == keys/2 {
			keyed.Do(-1, func() { time.Sleep(200 * time.Millisecond) })
		}
	}
	if grown := heap() - early; grown > 1<<20 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	p := read(t)
	locktest.Equal(t, "the holds, of which none is lost", sum(p, holds, ""), int64(keys+1))
	labels := map[string]bool{}
	for _, s := range p.Sample {
		labels[s.Label["key"][0]] = true
	}
	locktest.Equal(t, "the slow key and the rest are there", labels["-1"] && labels["(other)"], true)
}

func TestTurningItOffKeepsTheProfile(t *testing.T) {
	collect(t, true)
	var m synchronized.Mutex
	m.Do(func() {})
	synchronized.SetDiagnostics(synchronized.Diagnostics{Check: true})
	m.Do(func() {})
	p := read(t)
	locktest.Equal(t, "holds", sum(p, holds, ""), 1)
	locktest.Equal(t, "the default value", p.DefaultSampleType, "delay")
	collect(t, true)
	locktest.Equal(t, "samples in a new profile", len(read(t).Sample), 0)
}

func TestTheWritersErrorIsReturned(t *testing.T) {
	failure := errors.New("disk full")
	r, w := io.Pipe()
	r.CloseWithError(failure)
	locktest.Is(t, synchronized.WriteProfile(w), failure)
}

// Under the race detector, nothing orders the making of these keys before their reading.
func TestWritingWhileKeysAreFoughtOver(t *testing.T) {
	for _, check := range []bool{false, true} {
		collect(t, check)
		var keyed synchronized.Keyed[string]
		locktest.Together(t, 5, func(g int) {
			for i := range 200 {
				if g > 0 {
					keyed.Do(fmt.Sprint("key ", i/8), runtime.Gosched)
				} else if i%40 == 0 {
					read(t)
				}
			}
		})
	}
}
