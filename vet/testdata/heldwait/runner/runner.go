// Package runner is for the heldwait cases to import.
package runner

import "sync"

type Scheduler interface {
	Schedule(job func())
	Stop()
}

type fifo struct {
	jobs chan func()
	done chan struct{}
}

func NewScheduler() Scheduler {
	f := &fifo{make(chan func()), make(chan struct{})}
	go func() {
		defer close(f.done)
		for job := range f.jobs {
			job()
		}
	}()
	return f
}

func (f *fifo) Schedule(job func()) { f.jobs <- job }
func (f *fifo) Stop()               { close(f.jobs); <-f.done }

type Crew struct{ busy sync.WaitGroup }

func NewCrew(work func()) *Crew {
	c := new(Crew)
	c.busy.Go(func() { work() })
	return c
}

func (c *Crew) Inspect(visit func()) { visit() }
func (c *Crew) Close()               { c.busy.Wait() }
func (c *Crew) Dismiss()             {}
func (c *Crew) GracefulStop()        {}
