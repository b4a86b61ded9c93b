package mostlyguarded

import "sync"

type quota map[string]int

func (q quota) use(name string) { q[name]++ }

// A recency has no lock of its own, and its get is a write.
type recency struct {
	order []string
	known map[string]bool
}

func (r *recency) has(key string) bool { return r.known[key] }
func (r *recency) touch(key string)    { r.order = append(r.order, key) }
func (r *recency) get(key string) bool { r.touch(key); return r.has(key) }

// A tallies locks for itself.
type tallies struct {
	mu sync.Mutex
	of map[string]int
}

func (t *tallies) add(key string) { t.mu.Lock(); t.of[key]++; t.mu.Unlock() }

func forget(m map[string]bool, key string) { delete(m, key) }

type Tollbooth struct {
	mu      sync.RWMutex
	quota   quota
	recent  *recency
	passes  map[string]bool
	tallies *tallies
}

func (t *Tollbooth) Pass(car string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.quota.use(car)
	t.recent.touch(car)
	t.tallies.add(car)
	forget(t.passes, car)
}

func (t *Tollbooth) Wave(car string) { t.mu.Lock(); t.recent.touch(car); t.mu.Unlock() }

func (t *Tollbooth) Used(car string) int     { return t.quota[car] }      // want `t.quota is read without t.mu`
func (t *Tollbooth) Seen(car string) bool    { return t.recent.has(car) } // want `t.recent is read without t.mu`
func (t *Tollbooth) HasPass(car string) bool { return t.passes[car] }     // want `t.passes is read without t.mu`
func (t *Tollbooth) Count(car string)        { t.tallies.add(car) }

// A Memo's lookup changes its collection, and its test doesn't.
type Memo struct {
	mu     sync.RWMutex
	recent *recency
}

func (m *Memo) Note(key string)     { m.mu.Lock(); m.recent.touch(key); m.mu.Unlock() }
func (m *Memo) Has(key string) bool { m.mu.RLock(); defer m.mu.RUnlock(); return m.recent.has(key) }

func (m *Memo) Get(key string) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.recent.get(key) // want `m.recent is written with only a read hold`
}
