// Package judge reads the log of a checked program, and makes reports of it.
//
// A program from synchronized build has a copy of this package in it, so it imports
// nothing but the standard library and packages that are copied along with it.
package judge

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
)

// A Process is the judge of one log.
type Process struct {
	stall    time.Duration
	declared Namer
	found    func(*Report)

	// Program is the import path of the main package, which for tests ends in ".test".
	Program string
	// Testing says that tests began to run, and Audited that the audit came after them.
	Testing, Audited bool
	// Hopeless, unless it is empty, says why the program should be ended.
	Hopeless string
	Tests    []*Test // in the order in which they began
	Samples  []Sample
	Schedule

	hasLibrary, attached bool

	unread []byte
	stacks stacks
	locks  locks
	order  orders
	waits  waits
	scene  scene
	told   told
}

// A Test is a top-level test or an example.
type Test struct {
	Name          string
	Ended, Failed bool
	Number        uint64
	goroutine     uint64
}

// A Sample is the holds of one lock that were taken at one stack and released at another.
type Sample struct {
	Stack  []Frame
	Lock   string
	Values [4]uint64 // contentions, delay, holds and the time held
}

// DefaultStall is the stall time when nothing sets it.
const DefaultStall = 5 * time.Second

// New returns a judge that calls found for each report. A hold that keeps others out for
// the stall time is a stall, and a cycle that stands for that long is a deadlock.
func New(stall time.Duration, declared Namer, found func(*Report)) *Process {
	return &Process{
		stall: stall, declared: declared, found: found,
		stacks: newStacks(), locks: newLocks(), order: newOrders(), waits: newWaits(), told: newTold(),
	}
}

// Read takes the next piece of the log, which may end in the middle of a record.
func (p *Process) Read(piece []byte) error {
	d := decoder{rest: append(p.unread, piece...), stacks: &p.stacks}
	for len(d.rest) > 0 {
		start := d.rest
		kind := d.number()
		act := p.decode(kind, &d)
		if d.short {
			d.rest = start
			break
		}
		if act == nil {
			return fmt.Errorf("the log of %s has a record of kind %d, which is not known; was that program built by another release of this command?", p.Program, kind)
		}
		act()
	}
	p.unread = append(p.unread[:0], d.rest...)
	return nil
}

// Finish makes the reports that need the whole log.
func (p *Process) Finish() {
	p.nameAllTests()
	p.orderDeclarations()
	p.predictHangs()
}

// LibraryUnchecked reports whether the program has package synchronized in it, from a
// release that doesn't tell of its locks.
func (p *Process) LibraryUnchecked() bool { return p.hasLibrary && !p.attached }

// decode reads a record, and returns what is to be done if all of it was there.
func (p *Process) decode(kind uint64, d *decoder) (act func()) {
	switch kind {
	case wire.Start:
		info, library := d.text(), d.flag()
		return func() {
			_, path, _ := strings.Cut(info, "path\t")
			p.Program, _, _ = strings.Cut(path, "\n")
			p.hasLibrary = library
		}
	case wire.Address:
		return p.stacks.decodeAddress(d)
	case wire.Stack:
		return p.stacks.decodeStack(d)
	case wire.Testing:
		return func() { p.Testing = true }
	case wire.TestBegin:
		t := &Test{Number: d.number(), goroutine: d.number(), Name: d.text()}
		return func() { p.Tests = append(p.Tests, t) }
	case wire.TestEnd:
		number, failed, hash := d.number(), d.flag(), d.number()
		return func() {
			if t := p.test(number); t != nil {
				t.Ended, t.Failed = true, failed
			}
			p.mixIn(hash)
			if failed && p.maxSteps == 0 {
				p.maxSteps = len(p.Steps) + epilogue
			}
		}
	case wire.Nest:
		n := decodeNest(d)
		return func() { p.nested(n) }
	case wire.Handed:
		stack := d.number()
		return func() { p.order.handed[stack] = true }
	case wire.Wait, wire.Wake:
		return p.waits.decode(kind, d)
	case wire.Scene, wire.Goroutine, wire.Hold:
		return p.scene.decode(kind, d)
	case wire.SceneEnd:
		return p.judgeScene
	case wire.Sample:
		stack, u, values := d.stack(), d.use(), [4]uint64{d.number(), d.number(), d.number(), d.number()}
		return func() {
			if frames := stack.frames(); len(frames) > 0 && !frames[0].Standard {
				p.Samples = append(p.Samples, Sample{frames, p.label(u), values})
			}
		}
	case wire.Attached, wire.Name, wire.Report, wire.Withdrawn:
		return p.decodeLibrary(kind, d)
	}
	return p.Schedule.decode(kind, d)
}

func (p *Process) test(number uint64) *Test {
	for i := len(p.Tests) - 1; i >= 0 && number != 0; i-- {
		if p.Tests[i].Number == number {
			return p.Tests[i]
		}
	}
	return nil
}

// Running returns the tests that have begun and not ended.
func (p *Process) Running() (tests []*Test) {
	for _, t := range p.Tests {
		if !t.Ended {
			tests = append(tests, t)
		}
	}
	return tests
}
