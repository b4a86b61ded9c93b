package relock

import (
	"encoding/json"
	"sync"

	"github.com/go-synchronized/synchronized/vet/testdata/relock/store"
)

func ShakeHeld(b, other *store.Box) {
	b.Lock()
	defer b.Unlock()
	other.Shake()
	b.Shake() // want `b is locked again while it is held, by Shake`
}

type Diary struct{ mu sync.Mutex }

func (d *Diary) MarshalJSON() ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return []byte("{}"), nil
}

func (d *Diary) Save() ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return json.Marshal(d) // want `by Marshal's call of MarshalJSON`
}

type Crate struct{ box store.Box }

// Whoever is given the box's address may unlock it.
func (c *Crate) Ship(release func(*store.Box)) {
	c.box.Lock()
	release(&c.box)
	c.box.Lock()
	c.box.Unlock()
}
