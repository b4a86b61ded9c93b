package locktest

import (
	"runtime"
	"strings"
	"testing"
	"time"
)

// An Actor is a goroutine that does as it is told, until its test ends.
type Actor struct {
	t      testing.TB
	header string // how its stack trace begins
	orders chan func()
}

// NewActor starts an actor.
func NewActor(t testing.TB) *Actor {
	a := spawn(t)
	t.Cleanup(func() { close(a.orders) })
	return a
}

func spawn(t testing.TB) *Actor {
	a := &Actor{t: t, orders: make(chan func(), 1)}
	header := make(chan string)
	go func() {
		var buf [64]byte
		before, _, _ := strings.Cut(string(buf[:runtime.Stack(buf[:], false)]), "[")
		header <- before + "["
		for f := range a.orders {
			f()
		}
	}()
	a.header = <-header
	return a
}

// A Call is a function that is running on another goroutine.
type Call struct {
	actor *Actor
	ended chan struct{}
}

// Start has the actor call f.
func (a *Actor) Start(f func()) *Call {
	c := &Call{a, make(chan struct{})}
	a.orders <- func() {
		defer close(c.ended)
		f()
	}
	return c
}

// Do has the actor call f, and waits for it.
func (a *Actor) Do(f func()) {
	a.t.Helper()
	a.Start(f).Wait()
}

// Go calls f on a goroutine that ends with it.
func Go(t testing.TB, f func()) *Call {
	a := spawn(t)
	defer close(a.orders)
	return a.Start(f)
}

// Elsewhere is [Go], and waits for f.
func Elsewhere(t testing.TB, f func()) {
	t.Helper()
	Go(t, f).Wait()
}

// Together calls f(0) to f(n-1), each on its own goroutine, and waits for them.
func Together(t testing.TB, n int, f func(i int)) {
	t.Helper()
	var calls []*Call
	start := make(chan struct{})
	for i := range n {
		calls = append(calls, Go(t, func() {
			<-start
			f(i)
		}))
	}
	close(start)
	WaitAll(calls...)
}

// WaitAll waits for each call.
func WaitAll(calls ...*Call) {
	for _, c := range calls {
		c.actor.t.Helper()
		c.Wait()
	}
}

// Wait returns once the call has ended.
func (c *Call) Wait() {
	c.actor.t.Helper()
	timeout := time.NewTimer(hang)
	defer timeout.Stop()
	select {
	case <-c.ended:
	case <-timeout.C:
		c.actor.t.Fatalf("%s...] hangs\n\n%s", c.actor.header, Stacks())
	}
}

// Blocks returns once the call is asleep in one of this library's queues, and
// fails the test if it ends instead. A call that has been woken is not asleep,
// even if it has yet to run.
func (c *Call) Blocks() *Call {
	c.actor.t.Helper()
	if c.Settles() {
		c.actor.t.Fatal("a call ended that should have blocked")
	}
	return c
}

// Settles waits until the call has ended or is asleep, and reports which.
func (c *Call) Settles() (ended bool) {
	c.actor.t.Helper()
	Until(c.actor.t, c.actor.header+"...] blocks or ends", func() bool {
		runtime.Gosched()
		select {
		case <-c.ended:
			ended = true
			return true
		default:
			return c.actor.asleep()
		}
	})
	return ended
}

func (a *Actor) asleep() bool {
	_, trace, _ := strings.Cut(Stacks(), "\n\n"+a.header)
	trace, _, _ = strings.Cut(trace, "\n\n")
	return asleep(trace)
}

// Sleepers returns how many goroutines are asleep in this library's queues.
func Sleepers() (n int) {
	for trace := range strings.SplitSeq(Stacks(), "\n\n") {
		if _, trace, _ = strings.Cut(trace, "["); asleep(trace) {
			n++
		}
	}
	return n
}

// asleep reads a goroutine's stack trace, from its status on.
func asleep(trace string) bool {
	if !strings.Contains(trace, "sys.(*Parker).Park") || strings.Contains(trace, "park.(*departure).Unlock(") {
		return false
	}
	return strings.HasPrefix(trace, "sync.") || strings.HasPrefix(trace, "select") || strings.HasPrefix(trace, "chan ")
}
