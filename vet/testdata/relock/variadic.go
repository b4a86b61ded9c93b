package relock

import "sync"

// An Almanac locks to record an entry only if that is given a title.
type Almanac struct {
	mu     sync.Mutex
	titles []string
}

func (a *Almanac) entry(title ...string) {
	if len(title) > 0 {
		a.mu.Lock()
		a.titles = append(a.titles, title[0])
		a.mu.Unlock()
	}
}

func (a *Almanac) Blank()  { a.mu.Lock(); a.entry(); a.mu.Unlock() }
func (a *Almanac) Titled() { a.mu.Lock(); a.entry("May"); a.mu.Unlock() } // want `a.mu is locked again`

// Follow defers a release on some of its turns, and nothing ties one turn's choice to the next.
func (a *Almanac) Follow(titles chan string) {
	for {
		title, known := <-titles, false
		if title == "May" {
			known = true
		}
		if !known {
			a.mu.Lock() // want `a.mu can still be held when it is locked again`
			defer a.mu.Unlock()
		}
	}
}

func (a *Almanac) FollowOnce(titles chan string) {
	held := false
	for {
		if <-titles == "" {
			return
		}
		if !held {
			a.mu.Lock()
			defer a.mu.Unlock()
			held = true
		}
	}
}

func (a *Almanac) FollowToTheEnd(titles chan string) {
	for {
		title, open := <-titles
		if !open {
			a.mu.Lock()
			defer a.mu.Unlock()
		}
		println(title)
		if !open {
			break
		}
	}
}
