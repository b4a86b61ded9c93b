//go:build unix

package faulttest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized/cluster"
	"github.com/go-synchronized/synchronized/cluster/internal/cable"
	"github.com/go-synchronized/synchronized/cluster/internal/localetcd"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
)

// configVar makes the test binary a client. It has a clientConfig, in JSON.
const configVar = "FAULTTEST_CLIENT"

type clientConfig struct {
	Endpoints []string
	User      string
	TTL       time.Duration
}

// A role is what a worker does.
type role int

const (
	writer role = iota
	reader
	quitter // by turns writes, gives up on a write that is on its way, and starts the branches
	branch  // re-enters one section beside the other branches
)

// crew has a client's workers on each key. Their numbers alternate between the keys.
var crew = [...]role{writer, reader, reader, quitter, branch, branch, branch}

const (
	workers     = len(keys) * len(crew)
	branches    = 3
	firstBranch = workers - len(keys)*branches
)

// firstIn returns the first worker in a role. Its key is keys[0].
func firstIn(r role) int { return len(keys) * slices.Index(crew[:], r) }

func roleOf(worker int) role { return crew[worker/len(keys)] }
func reads(worker int) bool  { return roleOf(worker) == reader }

var keys = [...]string{"a", "a/b"}

func TestMain(m *testing.M) {
	if text := os.Getenv(configVar); text != "" {
		var config clientConfig
		if err := json.Unmarshal([]byte(text), &config); err != nil {
			log.Fatal(err)
		}
		runClient(config)
		return
	}
	m.Run()
}

// A client and the test exchange messages on the client's standard streams, so
// the store stays in reach when etcd is cut off.
type message struct {
	Kind   kind
	Worker int
	Key    string
	Token  int64
	Value  int
	Result result
	Error  string

	NotAcquired bool

	Endpoints []string
	Member    string
}

type kind string

const (
	// From a worker. It waits for the answer to a read, a write and a reread.
	call     kind = "call"
	read     kind = "read"
	write    kind = "write"
	reread   kind = "reread" // a reader's, in place of the write
	late     kind = "late"   // a write that the store gets only after the key's next one
	returned kind = "returned"

	// From the test.
	answer kind = "answer"
	cut    kind = "cut"  // off from Member, or from all
	rest   kind = "rest" // only readers make calls, until work
	work   kind = "work"
	mend   kind = "mend"
	move   kind = "move" // to other endpoints
)

// A result is what Do returned, or in a write, what the section's context says.
type result string

const (
	unknown     result = "" // its process was killed
	ok          result = "ok"
	lost        result = "lost"
	unreachable result = "unreachable"
	alarmed     result = "alarmed"
	gaveUp      result = "gave up"
	unexpected  result = "unexpected"
)

var errGaveUp = errors.New("the store is slow")

func resultOf(err error) result {
	switch {
	case err == nil:
		return ok
	case errors.Is(err, cluster.ErrLost):
		return lost
	case errors.Is(err, cluster.ErrUnreachable):
		return unreachable
	case errors.Is(err, rpctypes.ErrNoSpace), errors.Is(err, rpctypes.ErrCorrupt):
		return alarmed
	case err == errGaveUp:
		return gaveUp
	}
	return unexpected
}

// runClient returns when standard input ends.
func runClient(config clientConfig) {
	var network cable.Cable
	client, err := localetcd.DialAs(config.User, config.Endpoints, network.Dialer())
	if err != nil {
		log.Fatal(err)
	}
	locks, err := cluster.New(client, cluster.Options{TTL: config.TTL})
	if err != nil {
		log.Fatal(err)
	}

	var sending sync.Mutex
	out := json.NewEncoder(os.Stdout)
	send := func(m message) {
		sending.Lock()
		defer sending.Unlock()
		if err := out.Encode(m); err != nil {
			log.Fatal(err)
		}
	}
	c := &caller{locks: locks, send: send}
	for i := range c.answers {
		c.answers[i] = make(chan int, 1)
	}
	for i := range firstBranch {
		go c.work(i)
	}
	for in := json.NewDecoder(os.Stdin); ; {
		var m message
		if in.Decode(&m) != nil {
			return
		}
		switch m.Kind {
		case answer:
			c.answers[m.Worker] <- m.Value
		case cut:
			network.CutOff(m.Member)
		case rest, work:
			c.resting.Store(m.Kind == rest)
		case mend:
			network.Mend()
		case move:
			client.SetEndpoints(m.Endpoints...)
		}
	}
}

// A caller is a careless user: it writes even when its context has been cancelled,
// and returns nil whatever the store said.
type caller struct {
	locks   *cluster.Locks
	send    func(message)
	answers [workers]chan int
	resting atomic.Bool
}

func keyOf(worker int) string { return keys[worker%len(keys)] }

func (c *caller) work(worker int) {
	ctx := context.Background()
	for n := 0; ; n++ {
		var err error
		switch role := roleOf(worker); {
		case role == reader:
			err = c.visit(ctx, worker, reread)
		case c.resting.Load():
			time.Sleep(5 * time.Millisecond)
		case role == writer || n%3 == 0:
			err = c.visit(ctx, worker, write)
		case n%3 == 1:
			err = c.visit(ctx, worker, late)
		default:
			err = c.fanOut(firstBranch + worker%len(keys))
		}
		if resultOf(err) == alarmed {
			time.Sleep(20 * time.Millisecond) // or refusals fill the history
		}
	}
}

// fanOut's section does nothing but share its context with a key's branches, starting
// with the worker first. One of them gives up on its write.
func (c *caller) fanOut(first int) error {
	return c.locks.Do(context.Background(), keyOf(first), func(ctx context.Context, _ *cluster.Hold) error {
		var running sync.WaitGroup
		for i, last := range [branches]kind{write, late, write} {
			// The outer context is cancelled only by a loss, which the call finds for itself.
			running.Go(func() { _ = c.visit(context.WithoutCancel(ctx), first+i*len(keys), last) })
		}
		running.Wait()
		return nil
	})
}

// visit makes one call, whose section reads the counter and then sends last.
func (c *caller) visit(ctx context.Context, worker int, last kind) error {
	do := c.locks.Do
	if last == reread {
		do = c.locks.RDo
	}
	c.send(message{Kind: call, Worker: worker, Key: keyOf(worker)})
	err := do(ctx, keyOf(worker), func(ctx context.Context, h *cluster.Hold) error {
		c.send(message{Kind: read, Worker: worker, Token: h.Token()})
		value := <-c.answers[worker]
		time.Sleep(time.Millisecond) // room for an overlap to show
		c.send(message{Kind: last, Worker: worker, Token: h.Token(), Value: value + 1, Result: resultOf(context.Cause(ctx))})
		if last == late {
			return errGaveUp
		}
		<-c.answers[worker]
		return nil
	})
	c.send(message{Kind: returned, Worker: worker, Result: resultOf(err), Error: fmt.Sprint(err), NotAcquired: errors.Is(err, cluster.ErrNotAcquired)})
	return err
}
