package debughttp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/watch"
)

func request(method, target string, header ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	Handler().ServeHTTP(w, r)
	return w
}

// both returns the page and the JSON.
func both(t *testing.T) (page string, d dump) {
	t.Helper()
	locktest.Is(t, json.Unmarshal(request("GET", "/?format=json").Body.Bytes(), &d), nil)
	page = request("GET", "/").Body.String()
	if !strings.HasSuffix(strings.TrimSpace(page), "</html>") {
		t.Fatalf("the page breaks off:\n%s", page)
	}
	return page, d
}

func check(t *testing.T) {
	t.Cleanup(synchronized.SetDiagnostics(synchronized.Diagnostics{Check: true, Profile: true, StallAfter: time.Hour}))
	t.Cleanup(synchronized.OnReport(func(synchronized.Report) {}))
}

func TestImportRegistersNothing(t *testing.T) {
	for _, path := range []string{"/", "/debug/locks", "/debug/synchronized/"} {
		_, pattern := http.DefaultServeMux.Handler(httptest.NewRequest("GET", path, nil))
		locktest.Equal(t, "the pattern for "+path, pattern, "")
	}
}

func TestRequests(t *testing.T) {
	const html, json = "200 text/html; charset=utf-8", "200 application/json"
	for _, c := range []struct{ method, target, accept, want string }{
		{"GET", "/any/path", "text/html,*/*", html},
		{"HEAD", "/", "", html},
		{"GET", "/?format=+JSON+", "", json},
		{"GET", "/", "application/json", json},
		{"GET", "/?format=html", "application/json", html},
		{"GET", "/?format=xml", "", "400 text/plain; charset=utf-8"},
		{"GET", "/?format=Profile", "", "200 application/octet-stream"},
		{"GET", "/?format=profile&seconds=0", "", "400 text/plain; charset=utf-8"},
		{"GET", "/?seconds=99999999999", "", "400 text/plain; charset=utf-8"},
		{"GET", "/?format=json&seconds=1", "", "400 text/plain; charset=utf-8"},
		{"GET", "/?seconds=+30", "", "409 text/plain; charset=utf-8"}, // The profile is off.
		{"GET", "/?stacks=True", "", html},
		{"GET", "/?stacks=some", "", "400 text/plain; charset=utf-8"},
		{"POST", "/", "", "405 text/plain; charset=utf-8"},
	} {
		w := request(c.method, c.target, "Accept", c.accept)
		locktest.Equal(t, fmt.Sprint(c), fmt.Sprint(w.Code, " ", w.Header().Get("Content-Type")), c.want)
	}
}

func TestACycleIsMarked(t *testing.T) {
	check(t)
	var a, b, busy synchronized.Mutex
	busy.Lock()
	holder := locktest.NewActor(t)
	holder.Do(a.Lock)
	calls := []*locktest.Call{
		locktest.Go(t, func() { b.Do(func() { a.Do(func() {}) }) }).Blocks(),
		holder.Start(func() { b.Do(func() {}) }).Blocks(),
	}
	for range 3 {
		calls = append(calls, locktest.Go(t, func() { busy.Do(func() {}) }).Blocks())
	}

	page, d := both(t)
	locktest.Equal(t, "cycles", d.Cycles.Len(), 1)
	locktest.Equal(t, "steps", d.Cycles.Items[0].Steps.Len(), 2)
	locktest.Equal(t, "locks", d.Locks.Len(), 3)
	last := d.Locks.Items[2]
	locktest.Equal(t, "the lock off the cycle", last.Name, fmt.Sprintf("Mutex %p", &busy))
	locktest.Equal(t, "its entrants", last.Entering.Items[0].Goroutines.Len(), 3)
	locktest.Equal(t, "who took it", strings.HasSuffix(last.Holders.Items[0].HeldAt.Items[0].Function, t.Name()), true)

	locktest.Equal(t, "arrows", strings.Count(page, `<path d="M`)-2, 6) // Two are their tips.
	locktest.Equal(t, "arrows on the cycle", strings.Count(page, ` bad"/>`), 4)
	locktest.Equal(t, "boxes on the cycle", strings.Count(page, ` bad"><title>`), 4)
	for _, outside := range []string{"<script", "<link", "src=", "http:", "https:"} {
		locktest.Equal(t, "the page has "+outside, strings.Contains(page, outside), false)
	}
	a.Unlock()
	busy.Unlock()
	locktest.WaitAll(calls...)
}

func TestUsersTextStaysText(t *testing.T) {
	check(t)
	const markup = `</title></svg><script>alert(1)</script>`
	long := markup + strings.Repeat("é", 5000)
	class := synchronized.NewClass(long, synchronized.ClassOptions{})
	m, owner := new(synchronized.Monitor), synchronized.NewOwner(long)
	m.SetClass(class)
	var keyed synchronized.Keyed[string]
	owner.Enter(m)
	keyed.Lock(long)
	ctx, cancel := context.WithCancel(t.Context())
	calls := []*locktest.Call{
		locktest.Go(t, func() { _ = m.LockContext(ctx) }).Blocks(),
		locktest.Go(t, func() { _ = keyed.LockContext(ctx, long) }).Blocks(),
	}
	page, d := both(t)
	locktest.Equal(t, "the markup is live", strings.Contains(page, "<script"), false)
	for _, shown := range []string{"owner &#34;&lt;/title&gt;", "Keyed key &#34;&lt;/title&gt;", `"name">&lt;/title&gt;`} {
		locktest.Equal(t, "the page has "+shown, strings.Contains(page, shown), true)
	}
	locktest.Equal(t, "a long name is whole", strings.Contains(page+fmt.Sprint(d), strings.Repeat("é", 60)), false)
	cancel()
	locktest.WaitAll(calls...)
	owner.Exit(m)
}

func TestAHugeDumpIsCapped(t *testing.T) {
	check(t)
	const held, wanted = 3000, 70
	var keyed synchronized.Keyed[int]
	for key := range held {
		keyed.TryLock(key)
	}
	var calls []*locktest.Call
	for key := range wanted {
		calls = append(calls, locktest.Go(t, func() { keyed.Do(key, func() {}) }))
	}
	locktest.Until(t, "all are asleep", func() bool { return locktest.Sleepers() == wanted })
	page, d := both(t)
	locktest.Equal(t, "locks omitted", d.Locks.Omitted, held-maxLocks)
	locktest.Equal(t, "the wanted come first", d.Locks.Items[wanted-1].Entering.Len(), 1)
	for _, rest := range []int{held - maxLocks, wanted - maxGraphLocks} {
		locktest.Equal(t, "the page counts the rest", strings.Contains(page, fmt.Sprintf("and %d more", rest)), true)
	}
	for key := range held {
		keyed.Unlock(key)
	}
	locktest.WaitAll(calls...)
}

func classNamed(t *testing.T, d dump, name string) class {
	for _, c := range d.Classes.Items {
		if c.Name == name {
			return c
		}
	}
	t.Fatalf("there is no class %q in %v", name, d.Classes)
	return class{}
}

func TestClassCounters(t *testing.T) {
	c := synchronized.NewClass("counted", synchronized.ClassOptions{})
	var m synchronized.Mutex
	m.SetClass(c)
	m.Lock()
	entrant := locktest.Go(t, func() { m.Do(func() {}) }).Blocks()
	m.Unlock()
	entrant.Wait()
	synchronized.NewClass("dropped", synchronized.ClassOptions{})
	var d dump
	locktest.Collected(t, "one class is left beside the default", func() bool {
		_, d = both(t)
		return d.Classes.Len() == 2
	})
	locktest.Equal(t, "the class", classNamed(t, d, "counted"), class{Name: "counted", Inflations: 1,
		waitCounts: waitCounts{Waits: 1, TimeWaited: c.Stats().TimeWaited, WaitTimes: watch.Histogram(c.Stats().WaitTimes)}})
	runtime.KeepAlive(c)
}

func worldStops() (n uint64) {
	sample := []metrics.Sample{{Name: "/sched/pauses/total/other:seconds"}}
	metrics.Read(sample)
	for _, count := range sample[0].Value.Float64Histogram().Counts {
		n += count
	}
	return n
}

func TestThePageOpensWithWhatHurts(t *testing.T) {
	t.Cleanup(synchronized.SetDiagnostics(synchronized.Diagnostics{}))
	synchronized.SetDiagnostics(synchronized.Diagnostics{Profile: true})
	var keyed synchronized.Keyed[string]
	keyed.Lock("hot")
	patient := locktest.Go(t, func() { keyed.Do("hot", func() {}) }).Blocks()
	for _, key := range []string{"hot", "past"} {
		keyed.Do(key, func() {
			ctx, cancel := context.WithCancel(t.Context())
			quitter := locktest.Go(t, func() { _ = keyed.LockContext(ctx, key) }).Blocks()
			cancel()
			quitter.Wait()
		})
	}

	var d dump
	stops := worldStops()
	page := request("GET", "/").Body.String()
	request("GET", "/?format=profile")
	locktest.Is(t, json.Unmarshal(request("GET", "/?format=json&stacks=0").Body.Bytes(), &d), nil)
	locktest.Equal(t, "stops of the world", worldStops()-stops, 0)

	var got []string
	for _, l := range d.Hot.Items {
		got = append(got, fmt.Sprint(l.Name, l.Queued, l.GaveUp, l.WaitTimes.Count(), l.Held > 0))
	}
	locktest.Equal(t, "the hot locks", strings.Join(got, ", "), `Keyed key "hot"1 1 1 true, Keyed key "past"0 1 1 false`)
	locktest.Equal(t, "the default class has the waiter", classNamed(t, d, "default").Queued, 1)
	top, _, _ := strings.Cut(page, "Who waits for whom")
	for _, want := range []string{"&#34;hot&#34;", "1 waiting now", "1 gave up", "height: 100%", `href="?format=profile"`} {
		locktest.Equal(t, "the top of the page has "+want, strings.Contains(top, want), true)
	}
	keyed.Unlock("hot")
	patient.Wait()
}

func TestStacksStartAtTheUsersLine(t *testing.T) {
	var m synchronized.Mutex
	var others sync.WaitGroup
	others.Add(1)
	_, file, line, _ := runtime.Caller(0)
	holder := locktest.Go(t, func() { m.Do(func() { others.Wait() }) })
	locktest.Until(t, "it is held", func() bool { return synchronized.Inspect(&m).Owner != "" })
	waiter := locktest.Go(t, func() { m.Do(func() {}) }).Blocks()
	page := request("GET", "/?stacks=1").Body.String()
	locktest.Equal(t, "the page has the line", strings.Contains(page, fmt.Sprintf("is at <code>%s:%d<", file, line+1)), true)
	others.Done()
	locktest.WaitAll(holder, waiter)
}
