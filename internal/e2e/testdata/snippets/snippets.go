// Package snippets gives the manual's fragments of Go what they need to compile.
package snippets

import (
	"context"
	"log/slog"
	"net/http"
	"sync"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/debughttp"
)

func deadlocks(admin *http.ServeMux) {
	synchronized.OnReport(func(r synchronized.Report) {
		slog.Error("lock fault", "kind", r.Kind.String(), "text", r.String())
	})

	admin.Handle("/debug/locks", debughttp.Handler())
}

type Item struct{}

type Cache struct {
	mu   sync.RWMutex
	hits int // guarded by mu

	// The fields below are guarded by mu.
	oldest, newest *Item
}

func ignore(s *struct{ n int }) int {
	n := s.n //synchronized:ignore mostlyguarded,relock the reason

	//synchronized:ignore alone, it covers the next line; naming no check, it covers all
	return n
}

type Account struct {
	synchronized.Monitor
	balance int
}

func (a *Account) Deposit(n int) { a.Do(func() { a.balance += n }) }

type Savings struct{ Account }

func (s *Savings) AddInterest() { s.Do(func() { s.Deposit(s.balance / 100) }) }

func edit(ctx context.Context, paths *synchronized.RWKeyed[string], save func() error) error {
	return paths.DoSet(ctx, []string{"/docs/a.txt"}, []string{"/", "/docs"}, save)
}

type service struct {
	mu   sync.Mutex
	quit chan struct{}
	wg   sync.WaitGroup
}

func (s *service) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.quit)
	s.wg.Wait() // The worker takes s.mu before it calls Done.
}
