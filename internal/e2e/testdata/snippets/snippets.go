// Package snippets gives the manual's fragments of Go what they need to compile.
package snippets

import (
	"context"
	"errors"
	"log"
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

	// +checklocks:mu
	items map[string]Item

	// The fields below are guarded by mu.
	oldest, newest *Item
	size           int
}

func ignore(s *struct{ n int }) int {
	n := s.n //synchronized:ignore a stale count will do

	//synchronized:ignore alone on its line, it covers the next
	return n
}

type Account struct {
	synchronized.Monitor
	balance int
}

func (a *Account) Deposit(n int) { a.Do(func() { a.balance += n }) }

type Savings struct{ Account } // class Savings extends Account

func (s *Savings) AddInterest() { s.Do(func() { s.Deposit(s.balance / 100) }) }

func next(ctx context.Context, queue *synchronized.Guarded[[]string]) (job string, err error) {
	err = queue.When(ctx,
		func(jobs *[]string) bool { return len(*jobs) > 0 },
		func(jobs *[]string) error {
			job, *jobs = (*jobs)[0], (*jobs)[1:]
			return nil
		})
	return job, err
}

func add(queue *synchronized.Guarded[[]string], job string) {
	queue.Do(func(jobs *[]string) { *jobs = append(*jobs, job) })
}

func edit(ctx context.Context, paths *synchronized.RWKeyed[string], save func() error) error {
	write, read := []string{"/docs/a.txt"}, []string{"/", "/docs"}
	return paths.DoSet(ctx, write, read, save)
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

func logDeadlock(err error) {
	var report synchronized.Report
	if errors.As(err, &report) {
		log.Print(report)
	}
}
