package keeper

import "sync"

// A Line calls its listener under its lock, from a goroutine of its own.
type Line struct {
	mu    sync.Mutex
	heard func()
}

func (l *Line) Listen(heard func()) { l.heard = heard; go l.read() }
func (l *Line) HangUp()             { l.mu.Lock(); l.heard = nil; l.mu.Unlock() }
func (l *Line) read()               { l.mu.Lock(); l.heard(); l.mu.Unlock() }
