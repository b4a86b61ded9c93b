package waits

import (
	"math"
	"slices"

	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A search is a depth-first walk of the wait graph.
type search struct {
	census      *census // where to look things up; nil for the registry and the locks
	certainOnly bool
}

const unlimited = math.MaxInt

var steps sys.Uint64

// Steps returns how many edges all searches have followed.
func Steps() uint64 { return steps.Load() }

// A frame is one wait on the path of a search.
type frame struct {
	Link
	readers []sys.ID // the readers that are still to be followed
	tried   bool     // the lock's holders have been read
}

// next returns the next holder that keeps f out, or 0 if all have been followed.
func (s *search) next(f *frame) (holder sys.ID) {
	if !f.tried {
		f.tried = true
		if !f.forReaders {
			return f.subject.Holder()
		}
		f.readers = readersOf(&f.Link, s.census)
	}
	if len(f.readers) > 0 {
		holder, f.readers = f.readers[0], f.readers[1:]
	}
	return holder
}

func (s *search) edgeOf(id sys.ID) (Link, bool) {
	if s.census == nil {
		return edgeOf(id)
	}
	l, ok := s.census.entrant[id]
	if !ok {
		return Link{}, false
	}
	return *l, true
}

// cycles returns some of the cycles that can be reached from roots. If any cycle passes
// through the first root, one such is among them. Each starts at the link that the search
// reached first.
func (s *search) cycles(roots ...Link) (cycles []*Cycle) {
	const finished = -1
	followed := 0
	depth := map[*watch.Wait]int{} // from 1, while on the path
	path := make([]frame, 0, 4)
	for _, root := range roots {
		if depth[root.wait] != 0 {
			continue
		}
		path, depth[root.wait] = append(path, frame{Link: root}), 1
		for len(path) > 0 {
			top := &path[len(path)-1]
			top.Holder = s.next(top)
			if top.Holder == 0 {
				depth[top.wait], path = finished, path[:len(path)-1]
				continue
			}
			// A proxy's hold belongs to no goroutine, so it leads to no wait.
			if top.Holder.IsProxy() || s.certainOnly && !top.strict {
				continue
			}
			followed++
			next, ok := s.edgeOf(top.Holder)
			switch {
			case !ok || depth[next.wait] == finished:
			case next.onCond && next.subject == top.subject:
				// A signal can queue a Cond's waiter for a lock that the waiter has yet to
				// give up. It is about to, so this is no edge.
			case depth[next.wait] != 0:
				c := &Cycle{Victim: -1}
				for _, f := range path[depth[next.wait]-1:] {
					c.Links = append(c.Links, f.Link)
				}
				cycles = append(cycles, c)
			default:
				path = append(path, frame{Link: next})
				depth[next.wait] = len(path)
			}
		}
	}
	steps.Add(int64(followed))
	return cycles
}

// through returns a cycle that starts with first, or nil.
func (s *search) through(first Link) *Cycle {
	cycles := s.cycles(first)
	if i := slices.IndexFunc(cycles, func(c *Cycle) bool { return c.Links[0].wait == first.wait }); i >= 0 {
		return cycles[i]
	}
	return nil
}
