package mostlyguarded

import "sync"

// Most functions lock for a Crew's fields, though only internal code changes them.
type Crew struct {
	mu     sync.Mutex
	names  map[string]bool
	leader string
	motto  string
	shifts int
}

func (r *Crew) Follow(news chan string) { go r.follow(news) }

func (r *Crew) follow(news chan string) {
	for name := range news {
		r.mu.Lock()
		r.names[name], r.leader = true, name
		r.AddShift()
		r.mu.Unlock()
	}
}

func (r *Crew) Leads(name string) bool { r.mu.Lock(); defer r.mu.Unlock(); return r.leader == name }

func (r *Crew) Leader() string { return r.leader } // want `r.leader is read without r.mu`

func (r *Crew) Names() []string {
	names := make([]string, 0, len(r.names)) // want `r.names is read without r.mu`
	r.mu.Lock()
	defer r.mu.Unlock()
	for name := range r.names {
		names = append(names, name)
	}
	return names
}

// Motto reads what its own call has made sure of.
func (r *Crew) Motto(invent func() string) string {
	r.settle(invent)
	return r.motto
}

func (r *Crew) settle(invent func() string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.motto == "" {
		r.motto = invent()
	}
}

func (r *Crew) HasMotto() bool { r.mu.Lock(); defer r.mu.Unlock(); return r.motto != "" }

// AddShift is exported, but the package treats it as a helper.
func (r *Crew) AddShift() { r.shifts++ }

func (r *Crew) DropShift() { r.mu.Lock(); r.shifts--; r.mu.Unlock() }

// Nothing shows who calls the function that Schedule passes on, but purge can't be called with the lock that it takes.
type Abacus struct {
	mu   sync.Mutex
	seen map[int]bool
}

func (t *Abacus) Mark(n int) { t.mu.Lock(); t.seen[n] = true; t.mu.Unlock() }

func (t *Abacus) purge(n int) {
	if t.seen[n] { // want `t.seen is read without t.mu`
		t.mu.Lock()
		delete(t.seen, n)
		t.mu.Unlock()
	}
}

func (t *Abacus) Schedule(later func(func())) { later(func() { t.purge(1) }) }
