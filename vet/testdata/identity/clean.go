package identity

import (
	"unsafe"

	"github.com/go-synchronized/synchronized"
)

type Handle struct {
	*synchronized.Monitor
	point *Point
}

var global Point

func Identities[T any](p *Point, m map[int]int, c <-chan int, u unsafe.Pointer, e *Embeds, obj any, t T, pt *T, list []Point) {
	synchronized.Do(p, work)
	synchronized.Do(&p.x, work)
	synchronized.Do(m, work)
	synchronized.Do(c, work)
	synchronized.Do(u, work)
	synchronized.Do(e, work)
	synchronized.Do(obj, work)
	synchronized.Do(t, work)
	synchronized.Do(pt, work)
	synchronized.Do(&global, work)
	synchronized.Do(&list[0], work)
	e.Do(work)
}

func (h Handle) ThroughPointers() {
	h.Do(work)
	synchronized.Do(h, work)
	synchronized.Do(&h, work)
	synchronized.Do(h.point, work)
	synchronized.Do(&h.point.x, work)
}

func SharedWithGoroutines(p Point) {
	for range 2 {
		go func() { synchronized.Do(&p, work) }()
	}
}

func SharedByAddress(p Point, out chan<- *Point) {
	out <- &p
	synchronized.Do(&p, work)
}

func SharedByMethod(p Point) {
	go p.Twice()
	synchronized.Do(&p, work)
}

func SharedByClosure(n int) func() {
	return func() { synchronized.Do(&n, func() { n++ }) }
}

func Keys(keys *synchronized.Keyed[string], name string) {
	keys.Do(name, work)
	synchronized.Do(name, work) //synchronized:ignore shows the panic
}
