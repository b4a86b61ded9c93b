package judge

import (
	"fmt"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
)

// A meeting is one half of a hang that didn't happen: a wait on a channel or a WaitGroup with
// a lock held, or an operation that can end such a wait, by a goroutine that took that lock first.
type meeting struct {
	goroutine, test uint64
	stack           *stack
	lock            use

	parent, birth uint64 // of a waiter's goroutine
	isTests       bool   // a waker's goroutine is a test's own, or the main one
	births        uint64 // how many goroutines had been started when a waker took the lock
}

// A meetingKey is what the two halves have in common.
type meetingKey struct {
	op, object uint64 // of the wait
	lock       lockKey
}

type waits struct {
	keys            []meetingKey // of the waiters, in order
	waiters, wakers map[meetingKey][]meeting
}

// maxMeetings bounds the keys, and maxAlike the meetings of one key.
const (
	maxMeetings = 1 << 17
	maxAlike    = 16
)

func newWaits() waits {
	return waits{waiters: map[meetingKey][]meeting{}, wakers: map[meetingKey][]meeting{}}
}

func (w *waits) decode(kind uint64, d *decoder) func() {
	m, side := meeting{goroutine: d.number(), test: d.number()}, w.waiters
	if kind == wire.Wait {
		m.parent, m.birth = d.number(), d.number()
	} else {
		m.isTests, m.births, side = d.flag(), d.number(), w.wakers
	}
	key := meetingKey{op: d.number(), object: d.number()}
	m.stack, m.lock = d.stack(), d.use()
	key.lock = m.lock.key()
	return func() {
		known := side[key]
		if len(known) == maxAlike || known == nil && len(side) == maxMeetings {
			return
		}
		if known == nil && kind == wire.Wait {
			w.keys = append(w.keys, key)
		}
		side[key] = append(known, m)
	}
}

// blocks reports whether the waiter's hold could keep the waker from getting to its operation.
func (waiter meeting) blocks(waker meeting) bool {
	// A goroutine that starts the waiter has done with the locks that it took before that.
	before := waker.births < waiter.birth && (waker.isTests || waker.goroutine == waiter.parent)
	return waiter.goroutine != waker.goroutine && !before && !(waiter.lock.is(wire.Read) && waker.lock.is(wire.Read))
}

func (p *Process) predictHangs() {
	for _, key := range p.waits.keys {
		for _, waiter := range p.waits.waiters[key] {
			if p.order.handed[waiter.lock.stack.id] || p.told.stuckHolds[waiter.lock.stack] || waiter.lock.is(wire.Passes) {
				continue
			}
			for _, waker := range p.waits.wakers[key] {
				if waiter.blocks(waker) {
					p.predict(key.op, waiter, waker)
				}
			}
		}
	}
}

func (p *Process) predict(op uint64, waiter, waker meeting) {
	words := map[uint64][3]string{
		wire.OpSend:      {"sends on a channel", "and then sent", "before it received"},
		wire.OpReceive:   {"receives from a channel", "and then received", "before it sent, or closed the channel,"},
		wire.OpGroupWait: {"waits on a WaitGroup", "and then waited", "before it called Done"},
	}[op]
	name := p.name(waiter.lock, waker.lock.stack)
	party := func(m meeting, verbs ...string) Party {
		return Party{
			Goroutines: []uint64{m.goroutine}, tests: []uint64{m.test}, verbs: [2]string(verbs),
			Holds: name, Reading: m.lock.is(wire.Read), HeldAt: m.lock.stack.frames(), Stack: m.stack.frames(),
		}
	}
	p.report(&Report{
		Kind: HeldWait, Possible: true,
		Cause: fmt.Sprintf("A goroutine %s with a lock held, and the goroutine that ends that wait takes the same lock on its way.\n", words[0]) +
			"A hang is only possible: it takes the wait blocking before the other has had the lock, which this run did not show.",
		Parties: []Party{party(waiter, "held", words[1]), party(waker, "needed", words[2])},
	})
}
