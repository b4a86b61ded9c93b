package maybeguarded

import "sync"

// Each use here would be mostlyguarded's, but for one doubt.

// Nobody locks just to read a package-level registry.
var (
	codesMu sync.Mutex
	codes   map[string]int
)

func Register(name string) { codesMu.Lock(); codes[name] = 1; codesMu.Unlock() }
func Code(name string) int { return codes[name] } // want `codes is read without codesMu`

type Span struct {
	mu       sync.Mutex
	children int
	tags     map[string]int
	sink     *int
}

func (s *Span) Add(tag string) { s.mu.Lock(); s.children++; s.tags[tag]++; s.mu.Unlock() }
func (s *Span) Size() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.children + len(s.tags)
}
func (s *Span) Flush()   { s.mu.Lock(); *s.sink = s.children; s.mu.Unlock() }
func (s *Span) Release() { s.mu.Lock(); s.sink = nil; s.mu.Unlock() }

// The way from the caller is long.
func Encode(s *Span) int { return encode(s) }
func encode(s *Span) int { return weigh(s) }
func weigh(s *Span) int  { return count(s) }
func count(s *Span) int  { return s.children } // want `s.children is read without s.mu`

// The write is named for start-up.
func (s *Span) Register() int {
	s.tags = map[string]int{} // want `s.tags is written without s.mu`
	return 0
}

// The only change is at the end.
func (s *Span) Sink() *int { return s.sink } // want `s.sink is read without s.mu`

// A Client is safe to use once it is configured. Changing it requires external synchronization.
type Client struct {
	mu      sync.Mutex
	retries int
}

func (c *Client) SetRetries(n int) { c.mu.Lock(); c.retries = n; c.mu.Unlock() }
func (c *Client) Retries() int     { c.mu.Lock(); defer c.mu.Unlock(); return c.retries }
func (c *Client) Patient() bool    { return c.retries > 3 } // want `c.retries is read without c.mu`

type File struct {
	mu          sync.RWMutex
	offset, end int
	row         int
}

func (f *File) Truncate() { f.mu.Lock(); f.offset = 0; f.end--; f.mu.Unlock() }
func (f *File) End() int  { f.mu.RLock(); defer f.mu.RUnlock(); return f.end }

// Skip is not thread-safe.
func (f *File) Skip() { f.mu.RLock(); f.offset++; f.mu.RUnlock() } // want `f.offset is written with only a read hold`

// Empty must never be called concurrently with Truncate.
func (f *File) Empty() bool { return f.end == 0 } // want `f.end is read without f.mu`

// Nothing takes the write hold for a row.
func (f *File) Next() { f.mu.RLock(); f.row++; f.mu.RUnlock() } // want `f.row is written with only a read hold`

// Nothing can call a tray's Len, but an interface has its Count.
type tray struct {
	mu         sync.Mutex
	cups, lids int
}

type Counter interface{ Count() int }

func (t *tray) Add()       { t.mu.Lock(); t.cups++; t.lids++; t.mu.Unlock() }
func (t *tray) Full() bool { t.mu.Lock(); defer t.mu.Unlock(); return t.cups+t.lids > 9 }
func (t *tray) Len() int   { return t.cups } // want `t.cups is read without t.mu`
func (t *tray) Count() int { return t.lids }
