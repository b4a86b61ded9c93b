// Package hidden is internal, so its exported methods are not for anyone to call.
package hidden

import "sync"

type Flow struct {
	mu        sync.Mutex
	seq, lost int
}

func (f *Flow) Send()       { f.mu.Lock(); f.seq++; f.lost++; f.mu.Unlock() }
func (f *Flow) Sent() int   { f.mu.Lock(); defer f.mu.Unlock(); return f.seq - f.lost }
func (f *Flow) Next() int   { return f.seq + 1 } // Only maybeguarded reports this.
func (f *Flow) Lost() int   { return f.lost }    // want `f.lost is read without f.mu`
func (f *Flow) Lossy() bool { return f.Lost() > 0 }
