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

func (a *Atlas) Drain() { a.rivers = map[string]int{} } // Only maybeguarded reports this.
