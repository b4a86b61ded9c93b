//go:build explore

package explore

import "unsafe"

// A Program is amd64 assembly that tasks can run. Its loads and stores are those of
// the explorer: a plain store is buffered, and a locked instruction is atomic.
type Program struct {
	texts map[string]*text
	g     Array
}

// Symbols give the names in a Program their meaning.
type Symbols struct {
	// Consts and Fields have the names of go_asm.h: const_name, and type_field.
	Consts map[string]uint64
	Fields map[string]func(of unsafe.Pointer) Location
	// Globals are read with ·name(SB), and Arrays found with LEAQ.
	Globals map[string]Location
	Arrays  map[string]Array
	// G is the runtime's record of the running goroutine, in R14.
	G Array
	// Funcs are the Go functions that it may jump to.
	Funcs map[string]func(Frame)
}

// A Location is eight bytes of memory. Only a [Word] can take a compare-and-swap, and only a [Hint] a locked increment.
type Location interface {
	Load() Value
	StoreLight(Value)
}

// An Array returns what is at an offset, in bytes as the shipped build lays them
// out, or nil if assembly has no business there.
type Array func(offset uint64) Location

// A Frame is the arguments and results of a call, at 0(FP) and 8(FP).
type Frame [2]Value

// ReadOnly is a Location that assembly must not store to.
type ReadOnly func() uint64

func (f ReadOnly) Load() Value    { return Value{N: f()} }
func (ReadOnly) StoreLight(Value) { Failf("the assembly stores to what it may only read") }

// Load and StoreLight make a Hint a Location.
func (h *Hint) Load() Value        { return Value{N: uint64(h.Get())} }
func (h *Hint) StoreLight(v Value) { h.Set(int64(v.N)) }

// CountBarrier is a locked addition of one, and returns the sum.
func (h *Hint) CountBarrier() int64 {
	Barrier()
	h.Set(h.Get() + 1)
	return h.Get()
}

type text struct {
	code   []instruction
	labels map[string]int
}

type instruction struct {
	source string // its file and line
	run    func(*cpu)
}

// A datum is what a register holds. One that has an array is that array's address.
type datum struct {
	Value
	array Array
	known bool
}

func number(n uint64) datum { return datum{Value: Value{N: n}, known: true} }

// bits returns d as arithmetic sees it.
func (d datum) bits() uint64 {
	if !d.known || d.array != nil {
		Failf("the assembly computes with a register that holds no number")
	}
	return d.N + uint64(uintptr(d.P))
}

// A cpu is the state of one call.
type cpu struct {
	registers           [len(registerNames)]datum
	zero, carry, tested bool // tested says that the other two mean something
	frame               Frame
	next                int         // -1 once it has left
	then                func(Frame) // where it has jumped to
}

var registerNames = [...]string{"AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R14"}

// Call runs the named function, and then any in Go that it jumps to.
func (p *Program) Call(name string, args Frame) Frame {
	c, t, code := &cpu{frame: args}, current.running, p.texts[name].code
	c.registers[register("R14")] = datum{array: p.g}
	for c.next >= 0 {
		t.at = &code[c.next]
		c.next++
		t.at.run(c)
	}
	if t.at = nil; c.then != nil {
		c.then(c.frame)
	}
	return c.frame
}

// An operation returns what "OP a, b" makes of b, and the carry.
type operation func(a, b uint64) (result uint64, carry bool)

var operations = map[string]operation{
	"ADDQ": func(a, b uint64) (uint64, bool) { return b + a, b+a < b },
	"SUBQ": func(a, b uint64) (uint64, bool) { return b - a, b < a },
	"ANDQ": func(a, b uint64) (uint64, bool) { return b & a, false },
	"ORQ":  func(a, b uint64) (uint64, bool) { return b | a, false },
	"XORQ": func(a, b uint64) (uint64, bool) { return b ^ a, false },
	"SHLQ": func(a, b uint64) (uint64, bool) { return b << (a & 63), false },
	"SHRQ": func(a, b uint64) (uint64, bool) { return b >> (a & 63), false },
	// These two keep only the flags.
	"TESTQ": func(a, b uint64) (uint64, bool) { return a & b, false },
	"CMPQ":  func(a, b uint64) (uint64, bool) { return a - b, a < b },
}

var conditions = map[string]func(*cpu) bool{
	"JEQ": func(c *cpu) bool { return c.zero },
	"JNE": func(c *cpu) bool { return !c.zero },
	"JCS": func(c *cpu) bool { return c.carry },
	"JCC": func(c *cpu) bool { return !c.carry },
}

// compareAndSwap is LOCK; CMPXCHGQ.
func (c *cpu) compareAndSwap(v datum, at Location) {
	ax := &c.registers[0]
	old := ax.bits()
	_, c.zero = at.(*Word).Update(func(found Value) (Value, bool) {
		*ax = datum{Value: found, known: true}
		return v.Value, ax.bits() == old
	})
	c.carry, c.tested = old < ax.bits(), true
}
