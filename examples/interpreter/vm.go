package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/go-synchronized/synchronized"
)

// An object is a guest object with one field.
type object struct {
	header synchronized.Monitor
	value  int
}

// newClass returns a guest class, whose name deadlock reports give for each of its
// objects. As in HotSpot, an object is biased to the first thread that locks it.
func newClass(name string) *synchronized.Class {
	return synchronized.NewClass(name, synchronized.ClassOptions{Bias: synchronized.BiasEager})
}

func newObject(class *synchronized.Class) *object {
	o := new(object)
	o.header.SetClass(class)
	return o
}

type opcode int

// Operands that are objects come from the constant pool. Numbers are on the stack.
const (
	push         opcode = iota // arg
	add                        // a, b -> a+b
	getfield                   // of object arg
	putfield                   // of object arg
	show                       // pops and prints
	jump                       // to arg
	ifzero                     // pops, and jumps to arg if it was 0
	monitorenter               // object arg
	monitorexit                // object arg
	wait                       // on object arg
	notify                     // object arg
	try                        // installs a handler at arg
	endtry                     // removes the innermost one
	throw                      // a guest exception
	halt
)

type instruction struct {
	op  opcode
	arg int
}

// A handler remembers how deep the thread was when it was installed.
type handler struct{ pc, stack, monitors int }

// A thread is a guest thread. Its monitors belong to its Owner, so it can run
// on any goroutine.
type thread struct {
	name     string
	owner    *synchronized.Owner
	code     []instruction
	objects  []*object
	out      io.Writer
	pc       int
	stack    []int
	monitors []*object // one for each hold, oldest first
	handlers []handler
}

func newThread(name string, code []instruction, objects []*object, out io.Writer) *thread {
	return &thread{name: name, owner: synchronized.NewOwner(name), code: code, objects: objects, out: out}
}

// run executes the thread to its end, a few instructions to a goroutine, as a
// scheduler with a pool of workers would. It returns an uncaught exception.
func (t *thread) run() (uncaught error) {
	for running := true; running; {
		slice := make(chan struct{})
		go func() {
			defer close(slice)
			running, uncaught = t.runFor(3)
		}()
		<-slice
	}
	t.releaseTo(0)
	return uncaught
}

// runFor executes up to n instructions.
func (t *thread) runFor(n int) (running bool, uncaught error) {
	for running = true; running && n > 0; n-- {
		running, uncaught = t.step()
	}
	return running, uncaught
}

// state is Thread.getState for a thread that has started and not yet ended. Any
// goroutine may call it.
func (t *thread) state() string {
	return map[synchronized.OwnerState]string{
		synchronized.Running: "RUNNABLE", synchronized.Blocked: "BLOCKED", synchronized.Waiting: "WAITING",
	}[t.owner.State()]
}

func (t *thread) step() (running bool, uncaught error) {
	in := t.code[t.pc]
	t.pc++
	switch in.op {
	case push:
		t.stack = append(t.stack, in.arg)
	case add:
		sum := t.pop() + t.pop()
		t.stack = append(t.stack, sum)
	case getfield:
		t.stack = append(t.stack, t.objects[in.arg].value)
	case putfield:
		t.objects[in.arg].value = t.pop()
	case show:
		fmt.Fprintf(t.out, "%s: %d\n", t.name, t.pop())
	case jump:
		t.pc = in.arg
	case ifzero:
		if t.pop() == 0 {
			t.pc = in.arg
		}
	case monitorenter:
		t.owner.Lock(&t.objects[in.arg].header)
		t.monitors = append(t.monitors, t.objects[in.arg])
	case monitorexit:
		return t.exit(t.objects[in.arg])
	case wait, notify:
		return t.asHolder(in.op, &t.objects[in.arg].header)
	case try:
		t.handlers = append(t.handlers, handler{in.arg, len(t.stack), len(t.monitors)})
	case endtry:
		t.handlers = t.handlers[:len(t.handlers)-1]
	case throw:
		return t.unwind("Exception")
	case halt:
		return false, nil
	}
	return true, nil
}

func (t *thread) exit(o *object) (running bool, uncaught error) {
	if t.owner.Unlock(&o.header) != nil {
		return t.unwind("IllegalMonitorStateException")
	}
	newest := len(t.monitors) - 1
	for t.monitors[newest] != o {
		newest--
	}
	t.monitors = slices.Delete(t.monitors, newest, newest+1)
	return true, nil
}

// asHolder turns a guest's misuse into a guest exception, not a host panic.
func (t *thread) asHolder(op opcode, m *synchronized.Monitor) (running bool, uncaught error) {
	switch {
	case t.owner.HoldCount(m) == 0:
		return t.unwind("IllegalMonitorStateException")
	case op == wait:
		t.owner.Wait(m)
	default:
		t.owner.Notify(m)
	}
	return true, nil
}

// unwind goes to the innermost handler, and gives up the holds taken since it
// was installed.
func (t *thread) unwind(exception string) (running bool, uncaught error) {
	if len(t.handlers) == 0 {
		return false, fmt.Errorf("uncaught %s in thread %q", exception, t.name)
	}
	h := t.handlers[len(t.handlers)-1]
	t.handlers = t.handlers[:len(t.handlers)-1]
	t.releaseTo(h.monitors)
	t.pc, t.stack = h.pc, t.stack[:min(h.stack, len(t.stack))]
	return true, nil
}

func (t *thread) releaseTo(depth int) {
	for ; len(t.monitors) > depth; t.monitors = t.monitors[:len(t.monitors)-1] {
		_ = t.owner.Unlock(&t.monitors[len(t.monitors)-1].header) // It has each of these.
	}
}

func (t *thread) pop() int {
	top := t.stack[len(t.stack)-1]
	t.stack = t.stack[:len(t.stack)-1]
	return top
}
