package embedding

import (
	"sync"

	"github.com/go-synchronized/synchronized"
)

type (
	Shared struct{ synchronized.Monitor }
	Heir   struct{ Shared }
)

func (s *Shared) Run() { synchronized.Do(s, func() {}) }
func (h *Heir) Walk()  { synchronized.Do(h, func() {}) }

type Holder struct{ base Base }

func (h *Holder) Run() { synchronized.Do(h, func() {}) }

func (j *Job) Run() { synchronized.Do(j, func() {}) }

func (m *Middle) Run() { synchronized.Do(m.Base, func() {}) }

type Named struct {
	mu synchronized.Mutex
	Job
}

type Standard struct {
	sync.Mutex
	Job
}

type Chooses struct {
	synchronized.Mutex
	Job
}

func (c *Chooses) Do(f func()) { c.Job.Do(f) }

// Whole shares its monitor with the Base that it embeds by value.
type Whole struct{ Base }

func (w *Whole) Run() { synchronized.Do(w, func() {}) }
