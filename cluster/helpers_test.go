package cluster_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized/cluster"
	"github.com/go-synchronized/synchronized/cluster/internal/cable"
	"github.com/go-synchronized/synchronized/cluster/internal/localetcd"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// The tests share one etcd, each under a prefix of its own.
var (
	endpoints []string
	admin     *clientv3.Client
	prefixes  atomic.Int64
)

func TestMain(m *testing.M) {
	// Many tests only wait for etcd's clock. The command line still overrides this.
	if err := flag.Set("test.parallel", "8"); err != nil {
		log.Fatal(err)
	}
	etcd, err := localetcd.Start(localetcd.Options{Members: 1, NoFsync: true})
	if err != nil {
		log.Fatal(err)
	}
	defer etcd.Close()
	endpoints = etcd.Endpoints()
	admin, err = localetcd.Dial(endpoints)
	if err != nil {
		log.Fatal(err)
	}
	defer admin.Close()
	m.Run()
}

// hang is how long a test waits for something that must happen.
const hang = time.Minute

// calm is a TTL that no test outlasts.
const calm = time.Hour

var bg = context.Background()

type body = func(context.Context, *cluster.Hold) error

// A way is Do, TryDo or RDo.
type way = func(context.Context, string, body) error

func nothing(context.Context, *cluster.Hold) error { return nil }

type world struct {
	*testing.T
	prefix    string
	endpoints []string
	admin     *clientv3.Client
	user      string // of its processes, if any
	showKeys  bool
}

func newWorld(t *testing.T) world {
	t.Parallel()
	return aloneWorld(t)
}

// aloneWorld is for a test that no other runs beside.
func aloneWorld(t *testing.T) world {
	return world{T: t, prefix: fmt.Sprint("/test", prefixes.Add(1)), endpoints: endpoints, admin: admin}
}

// A process is a Locks with a client of its own, whose traffic a test controls.
type process struct {
	*cluster.Locks
	client *clientv3.Client
	cable  cable.Cable
	traffic

	mu     sync.Mutex
	tamper func(t *pb.TxnRequest, send func() error) (done bool, err error)
}

func (w world) process(ttl time.Duration) *process {
	p := new(process)
	var err error
	p.client, err = localetcd.DialAs(w.user, w.endpoints, p.cable.Dialer(),
		grpc.WithChainUnaryInterceptor(p.intercept, p.count), grpc.WithChainStreamInterceptor(p.open))
	w.must(err)
	p.Locks, err = cluster.New(p.client, cluster.Options{Prefix: w.prefix, TTL: ttl, ShowKeys: w.showKeys})
	w.must(err)
	p.SetGrace(hang)
	p.SetHedgeAfter(hang)
	w.Cleanup(func() {
		p.cable.Mend()
		if !w.Failed() {
			w.until("the process keeps nothing", func() bool { return p.Residue() == 0 })
			p.Close()
		}
		p.client.Close()
	})
	return p
}

func (p *process) intercept(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	send := func() error { return invoke(ctx, method, req, reply, cc, opts...) }
	p.mu.Lock()
	tamper := p.tamper
	p.mu.Unlock()
	if t, ok := req.(*pb.TxnRequest); ok && tamper != nil {
		if done, err := tamper(t, send); done {
			return err
		}
	}
	return send()
}

// once has f deal with the next transaction that matches.
func (p *process) once(matches func(*pb.TxnRequest) bool, f func(t *pb.TxnRequest, send func() error) error) {
	var used atomic.Bool
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tamper = func(t *pb.TxnRequest, send func() error) (bool, error) {
		if !matches(t) || used.Swap(true) {
			return false, nil
		}
		return true, f(t, send)
	}
}

var errNoReply = status.Error(codes.Unavailable, "the connection broke")

// loseReply carries out the next matching transaction, calls meanwhile, and
// loses the reply. It returns the transaction, for the test to replay.
func (p *process) loseReply(matches func(*pb.TxnRequest) bool, meanwhile func()) <-chan *pb.TxnRequest {
	seen := make(chan *pb.TxnRequest, 1)
	p.once(matches, func(t *pb.TxnRequest, send func() error) error {
		if err := send(); err != nil {
			return err
		}
		meanwhile()
		seen <- t
		return errNoReply
	})
	return seen
}

func isPut(t *pb.TxnRequest) bool    { return t.Success[0].GetRequestPut() != nil }
func isDelete(t *pb.TxnRequest) bool { return t.Success[0].GetRequestDeleteRange() != nil }
func isNotify(t *pb.TxnRequest) bool { return t.Success[0].GetRequestTxn() != nil }

// replay delivers a transaction late.
func (w world) replay(t *pb.TxnRequest) {
	_, err := pb.NewKVClient(w.admin.ActiveConnection()).Txn(bg, t)
	w.must(err)
}

func (w world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// expect checks that err matches the kinds of error in want, and no other.
func (w world) expect(err error, want ...error) {
	w.Helper()
	for _, kind := range want {
		if !errors.Is(err, kind) {
			w.Errorf("got error %v, want %v", err, kind)
		}
	}
	for _, kind := range []error{context.Canceled, context.DeadlineExceeded, cluster.ErrLost, cluster.ErrBusy, cluster.ErrUnreachable} {
		if errors.Is(err, kind) && !slices.Contains(want, kind) {
			w.Errorf("error %q also matches %q", err, kind)
		}
	}
}

func (w world) until(what string, ready func() bool) {
	w.Helper()
	for deadline := time.Now().Add(hang); !ready(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("gave up waiting until", what)
		}
	}
}

func receive[T any](w world, c <-chan T) T {
	w.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(hang):
		w.Fatal("gave up waiting")
		panic("unreachable")
	}
}

// stored returns the keys under the test's prefix and then under, oldest first.
func (w world) stored(under string) []*mvccpb.KeyValue {
	resp, err := w.admin.Get(bg, w.prefix+"/"+under, clientv3.WithPrefix(), clientv3.WithSort(clientv3.SortByCreateRevision, clientv3.SortAscend))
	w.must(err)
	return resp.Kvs
}

func (w world) awaitStored(under string, n int) []*mvccpb.KeyValue {
	w.Helper()
	var kvs []*mvccpb.KeyValue
	w.until(fmt.Sprintf("%d keys are under %q", n, under), func() bool {
		kvs = w.stored(under)
		return len(kvs) == n
	})
	return kvs
}

func (w world) expectStored(under string, n int) {
	w.Helper()
	if kvs := w.stored(under); len(kvs) != n {
		w.Errorf("want %d keys under %q, got %v", n, under, kvs)
	}
}

// revision returns etcd's present revision.
func (w world) revision() int64 {
	resp, err := w.admin.Get(bg, w.prefix)
	w.must(err)
	return resp.Header.Revision
}

func (w world) rising(revisions ...int64) {
	w.Helper()
	for i := 1; i < len(revisions); i++ {
		if revisions[i] <= revisions[i-1] {
			w.Errorf("these should rise: %v", revisions)
		}
	}
}

func (w world) revoke(kv *mvccpb.KeyValue) {
	_, err := w.admin.Revoke(bg, clientv3.LeaseID(kv.Lease))
	w.must(err)
}

// start calls Do on another goroutine.
func (p *process) start(ctx context.Context, key string, f body) <-chan error {
	done := make(chan error, 1)
	go func() { done <- p.Do(ctx, key, f) }()
	return done
}

// A holder is a section that stays open until finish, whatever happens.
type holder struct {
	ctx    context.Context
	hold   *cluster.Hold
	finish func() error
}

func (w world) hold(p *process, key string) holder {
	w.Helper()
	return w.enter(p.Do, key)()
}

// enter starts a holder, and returns a function that waits until it is inside.
func (w world) enter(do way, key string) func() holder { return w.enterWith(bg, do, key) }

func (w world) enterWith(ctx context.Context, do way, key string) func() holder {
	inside, leave, done := make(chan holder, 1), make(chan struct{}), make(chan error, 1)
	go func() {
		done <- do(ctx, key, func(ctx context.Context, h *cluster.Hold) error {
			inside <- holder{ctx: ctx, hold: h}
			<-leave
			return nil
		})
	}()
	return func() holder {
		w.Helper()
		h := receive(w, inside)
		h.finish = func() error {
			close(leave)
			return receive(w, done)
		}
		return h
	}
}

// never is a section that must not run.
func (w world) never(context.Context, *cluster.Hold) error {
	w.Error("the section ran")
	return nil
}

// says checks the text of an error that has no sentinel.
func (w world) says(err error, text string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		w.Errorf("got error %v, want one that says %q", err, text)
	}
}
