//go:build unix

package faulttest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized/cluster"
	"github.com/go-synchronized/synchronized/cluster/internal/cable"
	"github.com/go-synchronized/synchronized/cluster/internal/localetcd"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
)

// endpointsVar makes the test binary a client of the etcd members that it lists.
const endpointsVar = "FAULTTEST_ENDPOINTS"

const (
	ttl     = 2 * time.Second
	workers = 8 // in each client; the second half are readers
)

var keys = []string{"a", "a/b"}

func TestMain(m *testing.M) {
	if endpoints := os.Getenv(endpointsVar); endpoints != "" {
		runClient(strings.Split(endpoints, ","))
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

	Endpoints []string
}

type kind string

const (
	// From a worker. It waits for the answer to a read, a write and a reread.
	call     kind = "call"
	read     kind = "read"
	write    kind = "write"
	reread   kind = "reread" // a reader's, in place of the write
	returned kind = "returned"

	// From the test.
	answer kind = "answer"
	cut    kind = "cut"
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
	unexpected  result = "unexpected"
)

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
	}
	return unexpected
}

// runClient returns when standard input ends.
func runClient(endpoints []string) {
	var network cable.Cable
	client, err := localetcd.DialAs("app", endpoints, network.Dialer())
	if err != nil {
		log.Fatal(err)
	}
	locks, err := cluster.New(client, cluster.Options{TTL: ttl})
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
	var answers [workers]chan int
	for i := range answers {
		answers[i] = make(chan int, 1)
		go work(locks, i, send, answers[i])
	}
	for in := json.NewDecoder(os.Stdin); ; {
		var m message
		if in.Decode(&m) != nil {
			return
		}
		switch m.Kind {
		case answer:
			answers[m.Worker] <- m.Value
		case cut:
			network.Cut()
		case mend:
			network.Mend()
		case move:
			client.SetEndpoints(m.Endpoints...)
		}
	}
}

func reads(worker int) bool { return worker >= workers/2 }

// work is a careless user: it writes even when its context has been cancelled,
// and returns nil whatever the store said.
func work(locks *cluster.Locks, worker int, send func(message), answers <-chan int) {
	key, do, second := keys[worker%len(keys)], locks.Do, write
	if reads(worker) {
		do, second = locks.RDo, reread
	}
	for {
		send(message{Kind: call, Worker: worker, Key: key})
		err := do(context.Background(), key, func(ctx context.Context, h *cluster.Hold) error {
			send(message{Kind: read, Worker: worker, Token: h.Token()})
			value := <-answers
			time.Sleep(3 * time.Millisecond) // room for an overlap to show
			send(message{Kind: second, Worker: worker, Token: h.Token(), Value: value + 1, Result: resultOf(context.Cause(ctx))})
			<-answers
			return nil
		})
		send(message{Kind: returned, Worker: worker, Result: resultOf(err), Error: fmt.Sprint(err)})
		if resultOf(err) == alarmed {
			time.Sleep(20 * time.Millisecond) // or refusals fill the history
		}
	}
}
