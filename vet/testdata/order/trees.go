package order

import "sync"

// A Quota locks down the tree in one method, and up it in another.
type Quota struct {
	mu       sync.Mutex
	parent   *Quota
	children map[string]*Quota
}

func (q *Quota) Retire() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, child := range q.children {
		child.Retire()
	}
}

func (q *Quota) Charge() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.parent != nil {
		q.parent.Charge() // want `Quota.mu of a parent is locked under Quota.mu of a child`
	}
}

// A Folder only ever locks downwards.
type Folder struct {
	mu       sync.Mutex
	parent   *Folder
	children []*Folder
}

func (f *Folder) Walk() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, child := range f.children {
		child.Walk()
	}
}

// A Hub closes its guests under its lock, and a guest that closes itself needs that lock inside its Once.
type Hub struct {
	mu     sync.Mutex
	guests []*guest
}

type guest struct {
	hub     *Hub
	leaving sync.Once
}

func (g *guest) Close() { g.leaving.Do(func() {}) }

func (g *guest) Disconnect() {
	g.leaving.Do(func() { g.hub.mu.Lock(); g.hub.mu.Unlock() })
}

func (h *Hub) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, g := range h.guests {
		g.Close() // want `guest.leaving is locked under Hub.mu`
	}
}
