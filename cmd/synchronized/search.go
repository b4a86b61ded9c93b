package main

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
)

// A search runs one test binary under one seed after another, until one fails. A wrong
// order of locks doesn't end it, since a later seed may show the hang, and so have a story.
type search struct {
	*shaker
	request
	name string // of its files in the mailbox

	finished atomic.Int64
	failing  atomic.Bool
	reported *trial // the first that has failed and not ended the search

	// These are the result.
	err     error
	last    *trial // the one that failed, or else the last
	ending  string // what is to be said of the search
	hearers []*judge.Process
	faults  []*fault
	times   map[string]int // how many of the faults have each id
}

func (s *search) run() error {
	s.times = map[string]int{}
	// Runs can't share the files of coverage or of a trace.
	workers := cap(s.cores)
	if slices.ContainsFunc(s.Args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return name == "-test.gocoverdir" || name == "-test.trace"
	}) {
		workers = 1
	}
	for next := 0; next < s.shake; {
		failed, err := s.sweep(next, workers)
		if err != nil {
			return err
		}
		if failed == nil {
			break
		}
		next = int(failed.seed-s.seed) + 1
		s.failing.Store(true)
		first, again, err := s.rerun(failed)
		if err != nil {
			return err
		}
		if workers > 1 && s.shake > 1 && first == failed && !again.failed() && s.mayHaveClashed(failed) {
			s.ending = fmt.Sprintf("synchronized test: seed %d of %s failed beside other runs and passed alone, as tests do that use a fixed port or file. The rest ran one at a time. It printed:\n%s",
				failed.seed, s.packageIn(failed), failed.Output)
			s.keep(again)
			s.failing.Store(false)
			s.finished.Store(int64(next))
			workers = 1
			continue
		}
		s.keep(failed)
		s.finished.Store(int64(next))
		text, err := s.explain(failed, first, again)
		s.ending += text
		return err
	}
	if s.reported == nil {
		return nil
	}
	first, again, err := s.rerun(s.reported)
	if err != nil {
		return err
	}
	text, err := s.explain(s.reported, first, again)
	s.ending += text
	return err
}

// mayHaveClashed reports whether another run of the same tests could be all that made t fail.
func (s *search) mayHaveClashed(t *trial) bool {
	return t.schedule.Escapes == nil && !slices.ContainsFunc(t.faults, s.failsOn) && !bytes.Contains(t.Output, []byte("WARNING: DATA RACE"))
}

// sweep runs the schedules from the one at index first, and returns the first that ends the search.
// It keeps those before that, in order, so that the result doesn't depend on the number of workers.
func (s *search) sweep(first, workers int) (failed *trial, err error) {
	var (
		mu      sync.Mutex
		waiting = map[int]*trial{}
		next    = first // to start
		kept    = first // to keep
		stop    bool
		group   sync.WaitGroup
	)
	for range min(workers, s.shake-first) {
		group.Go(func() {
			mu.Lock()
			defer mu.Unlock()
			for !stop && next < s.shake {
				index := next
				next++
				mu.Unlock()
				t, failure := s.try(plan{seed: s.seed + uint64(index)})
				mu.Lock()
				if failure != nil {
					stop, err = true, cmp.Or(err, failure)
					return
				}
				waiting[index], stop = t, stop || t.endsSearch()
				for ; waiting[kept] != nil && !waiting[kept].endsSearch(); kept++ {
					s.keep(waiting[kept])
					s.finished.Add(1)
					delete(waiting, kept)
				}
			}
		})
	}
	group.Wait()
	return waiting[kept], err
}

// keep adds what a trial has found to the result, within bounds.
func (s *search) keep(t *trial) {
	s.last = t
	if s.reported == nil && t.failed() {
		s.reported = t
	}
	if len(s.hearers) == 0 || s.profile != "" || t.endsSearch() {
		s.hearers = append(s.hearers, t.processes...)
	}
	for _, f := range t.faults {
		if s.times[f.id] < judge.MaxRepeats || t.endsSearch() {
			s.times[f.id]++
			s.faults = append(s.faults, f)
		}
	}
}

func (s *search) packageIn(t *trial) string {
	if len(t.processes) == 0 {
		return s.Dir
	}
	return s.packageOf(t.processes[0])
}

// addTo adds the result to the tally, and returns what go test is to be told.
func (s *search) addTo(t *tally) answer {
	// The report that is shown must be of the run whose story is told.
	for _, f := range slices.Backward(s.faults) {
		t.add(f.seen[0].pkg, f.seen[0].Report)
	}
	for _, p := range s.hearers {
		t.addProcess(p)
	}
	t.searched = min(t.searched, int(s.finished.Load()))
	t.endings = append(t.endings, s.ending)
	return s.last.answer
}
