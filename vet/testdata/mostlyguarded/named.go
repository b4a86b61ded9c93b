package mostlyguarded

import "github.com/go-synchronized/synchronized/vet/testdata/mostlyguarded/latch"

// A Stable's bare uses are each excused by a name, all but the last.
type Stable struct {
	mu     latch.Mutex
	horses map[string]int
}

func (s *Stable) Admit(name string) { s.mu.Lock(); s.horses[name]++; s.mu.Unlock() }
func (s *Stable) Sell(name string)  { s.mu.Lock(); delete(s.horses, name); s.mu.Unlock() }
func (s *Stable) Feed(name string)  { s.mu.Lock(); s.horses[name]--; s.mu.Unlock() }

func (s *Stable) Initialise()       { s.horses = map[string]int{} }
func (s *Stable) Startup()          { println(len(s.horses)) }
func (s *Stable) CountNoMutex() int { return len(s.horses) }

func (s *Stable) Groom() {
	s.mu.WithLock(func() {
		for name := range s.horses {
			println(name)
		}
	})
}

func (s *Stable) Count() int { return len(s.horses) } // want `s.horses is read without s.mu`
