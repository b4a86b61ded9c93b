package guarded

import "sync"

type tally struct {
	mu sync.Mutex
	n  int
}

func (t *tally) bump() { t.mu.Lock(); t.n++; t.mu.Unlock() }

// A Scoreboard's tallies lock themselves, so only the one that is replaced needs mu.
type Scoreboard struct {
	mu           sync.Mutex
	total, round *tally // guarded by mu
}

func (s *Scoreboard) NextRound() { s.mu.Lock(); s.round = &tally{}; s.mu.Unlock() }

func (s *Scoreboard) Score() {
	s.total.bump()
	s.round.bump() // want `s.round is used without s.mu`
}
