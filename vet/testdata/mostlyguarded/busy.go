package mostlyguarded

import "sync"

// A Turnstile's function locks for one use and not for the next.
type Turnstile struct {
	mu sync.Mutex
	n  int
}

func (t *Turnstile) Next() int {
	t.mu.Lock()
	t.n++
	t.mu.Unlock()
	return t.n // want `t.n is read without t.mu, which 1 of its 2 uses hold`
}

// A Seismograph's own goroutine keeps adding to it, so even a helper needs the lock.
type Seismograph struct {
	mu    sync.Mutex
	ticks []int
}

func (m *Seismograph) Watch(ticks chan int) { go m.record(ticks) }

func (m *Seismograph) record(ticks chan int) {
	for tick := range ticks {
		m.mu.Lock()
		m.ticks = append(m.ticks, tick)
		m.mu.Unlock()
	}
}

func (m *Seismograph) First() int { m.mu.Lock(); defer m.mu.Unlock(); return m.ticks[0] }
func (m *Seismograph) Drop()      { m.mu.Lock(); m.ticks = m.ticks[1:]; m.mu.Unlock() }

func (m *Seismograph) Report()    { println(m.count()) }
func (m *Seismograph) count() int { return len(m.ticks) } // want `m.ticks is read without m.mu`

// Two functions assign each of a Kiln's fields.
type Kiln struct {
	mu          sync.Mutex
	mode, glaze string
}

func (k *Kiln) Fire(heat int) { k.mu.Lock(); k.mode, k.glaze = "firing", "wet"; k.mu.Unlock() }
func (k *Kiln) Cool()         { k.mu.Lock(); k.mode, k.glaze = "cooling", "dry"; k.mu.Unlock() }
func (k *Kiln) Mode() string  { return k.mode } // want `k.mode is read without k.mu`
func (k *Kiln) Inspect()      { println(k.finish()) }

// finish may run on the one goroutine that changes the glaze.
func (k *Kiln) finish() string { return k.glaze }

// A Fan's flag is read only by its getter.
type Fan struct {
	mu       sync.Mutex
	spinning bool
}

func (f *Fan) Start()         { f.mu.Lock(); f.spinning = true; f.mu.Unlock() }
func (f *Fan) Pause()         { f.mu.Lock(); f.spinning = false; f.mu.Unlock() }
func (f *Fan) Spinning() bool { return f.spinning } // want `f.spinning is read without f.mu`

// A Harbor's ships can still arrive while it closes.
type Harbor struct {
	mu    sync.Mutex
	ships map[string]func()
}

func (h *Harbor) Dock(name string, evict func()) { h.mu.Lock(); h.ships[name] = evict; h.mu.Unlock() }
func (h *Harbor) Leave(name string)              { h.mu.Lock(); delete(h.ships, name); h.mu.Unlock() }

func (h *Harbor) Close() {
	for _, evict := range h.ships { // want `h.ships is read without h.mu`
		evict()
	}
}

// A package-level registry is filled before it is read.
var (
	codecsMu sync.Mutex
	codecs   = map[string]int{}
)

func RegisterCodec(name string) { codecsMu.Lock(); codecs[name] = 1; codecsMu.Unlock() }
func Codec(name string) int     { return codecs[name] }

// An Outbox starts its goroutine on demand, so what posts to it goes on while that runs.
type Outbox struct {
	mu      sync.Mutex
	letters []string
	limit   int
}

func (o *Outbox) Post(letter string) {
	o.add(letter)
	o.launch()
}

func (o *Outbox) add(letter string) {
	o.mu.Lock()
	o.letters = append(o.letters, letter)
	o.mu.Unlock()
}
func (o *Outbox) Sent() int    { o.mu.Lock(); defer o.mu.Unlock(); return min(len(o.letters), o.limit) }
func (o *Outbox) Next() string { o.mu.Lock(); defer o.mu.Unlock(); return o.letters[0] }
func (o *Outbox) launch()      { o.mu.Lock(); o.limit++; o.mu.Unlock(); go o.deliver() }

func (o *Outbox) deliver() {
	println(o.limit)
	println(len(o.letters)) // want `o.letters is read without o.mu`
}

// An Inbox's writer has received a message, which doesn't show that its reader's goroutine has ended.
type Inbox struct {
	mu      sync.Mutex
	letters chan string
	seen    map[string]int
}

func (in *Inbox) Watch() { go in.review() }

func (in *Inbox) review() {
	for from := range in.seen { // want `in.seen is read without in.mu`
		println(from)
	}
}

func (in *Inbox) Take() {
	from := <-in.letters
	in.mu.Lock()
	in.seen[from]++
	in.mu.Unlock()
}
