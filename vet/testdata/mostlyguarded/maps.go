package mostlyguarded

import "sync"

type Atlas struct {
	mu                   sync.Mutex
	towns, roads, rivers map[string]int
}

func (a *Atlas) Add(name string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.towns[name], a.roads[name], a.rivers[name] = 1, 1, 1
}

func (a *Atlas) Find(name string) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.towns[name] + a.roads[name] + a.rivers[name]
}

// A copy of the field is the same map.
func (a *Atlas) Tour(visit func(string)) {
	a.mu.Lock()
	towns := a.towns
	a.mu.Unlock()
	for name := range towns { // want `towns is read without a.mu`
		visit(name)
	}
}

// Evacuate has the old map to itself.
func (a *Atlas) Evacuate(visit func(string)) {
	a.mu.Lock()
	towns := a.towns
	a.towns = map[string]int{}
	a.mu.Unlock()
	for name := range towns {
		visit(name)
	}
}

func (a *Atlas) Roads() int      { return a.countRoads() }
func (a *Atlas) countRoads() int { return len(a.roads) } // want `a.roads is read without a.mu`

func (a *Atlas) Drain() { a.rivers = map[string]int{} } // want `a.rivers is written without a.mu`

// A Directory's inner maps are under its lock too.
type Directory struct {
	mu              sync.Mutex
	floors, annexes map[int]map[string]bool
}

func (d *Directory) Add(floor int, name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.floors[floor][name] = true
	d.annexes[floor] = map[string]bool{name: true}
}

func (d *Directory) List(floor int, visit func(string)) {
	d.mu.Lock()
	names, annex := d.floors[floor], d.annexes[floor]
	d.mu.Unlock()
	for name := range names { // want `names is read without d.mu`
		visit(name)
	}
	for name := range annex { // It is replaced, and never changed.
		visit(name)
	}
}

// Demolish has the floor to itself.
func (d *Directory) Demolish(floor int, visit func(string)) {
	d.mu.Lock()
	names := d.floors[floor]
	delete(d.floors, floor)
	d.mu.Unlock()
	for name := range names {
		visit(name)
	}
}
