//go:build explore

package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Assemble reads the source of an assembly file. It knows #define without
// parameters, and the instructions and operands below. All else is an error.
func Assemble(file, source string, symbols Symbols) (p *Program, err error) {
	a := &assembler{Symbols: symbols, macros: map[string][]statement{}, Program: Program{map[string]*text{}, symbols.G}}
	defer func() {
		if why := recover(); why != nil {
			p, err = nil, fmt.Errorf("%s: the explorer can't read %q: %v", a.at.source, a.at.words, why)
		}
	}()
	defining := ""
	for i, line := range strings.Split(source, "\n") {
		line, _, _ = strings.Cut(line, "//")
		line, continues := strings.CutSuffix(strings.TrimSpace(line), `\`)
		if m := define.FindStringSubmatch(line); m != nil {
			defining, line = m[1], m[2]
		}
		for words := range strings.SplitSeq(line, ";") {
			s := statement{fmt.Sprintf("%s:%d", file, i+1), strings.TrimSpace(words)}
			if defining != "" {
				a.macros[defining] = append(a.macros[defining], s)
			} else {
				a.add(s)
			}
		}
		if !continues {
			defining = ""
		}
	}
	for _, j := range a.jumps {
		a.at = j.statement
		*j.target = lookup(j.in.labels, j.label)
	}
	return &a.Program, nil
}

var (
	define    = regexp.MustCompile(`^#define (\w+)(?:\s|$)(.*)`)
	labelled  = regexp.MustCompile(`^(\w+):\s*(.*)`)
	symbol    = regexp.MustCompile(`^·(\w+)\(SB\)$`)
	argument  = regexp.MustCompile(`^\w+\+([08])\(FP\)$`)
	field     = regexp.MustCompile(`^(\w*)\((\w+)\)$`)
	indexed   = regexp.MustCompile(`^\((\w+)\)\((\w+)\*([1248])\)$`)
	immediate = regexp.MustCompile(`^\$(?:(\w+)|\((\w+(?:[|+-]\w+)*)\))$`)
	term      = regexp.MustCompile(`([|+-]?)(\w+)`)
)

type statement struct{ source, words string }

type jump struct {
	statement
	in     *text
	label  string
	target *int
}

// An assembler panics with the reason for which it refuses a statement.
type assembler struct {
	Symbols
	Program
	macros map[string][]statement
	jumps  []jump
	text   *text
	at     statement
	locked bool // the last statement was LOCK
}

func lookup[T any](in map[string]T, name string) T {
	v, ok := in[name]
	if !ok {
		panic(name + " is unknown")
	}
	return v
}

func (a *assembler) add(s statement) {
	a.at = s
	op, rest, _ := strings.Cut(s.words, " ")
	operands := strings.Fields(strings.ReplaceAll(rest, ",", " "))
	switch label := labelled.FindStringSubmatch(s.words); {
	case op == "" || op == "#include":
	case label != nil:
		a.text.labels[label[1]] = len(a.text.code)
		a.add(statement{s.source, label[2]})
	case a.macros[s.words] != nil:
		for _, inner := range a.macros[s.words] {
			a.add(inner)
		}
	case op == "TEXT" && symbol.MatchString(operands[0]):
		a.text = &text{labels: map[string]int{}}
		a.texts[symbol.FindStringSubmatch(operands[0])[1]] = a.text
	case s.words == "LOCK":
		a.locked = true
	case a.locked != (op == "CMPXCHGQ" || op == "INCQ"):
		panic("LOCK goes with CMPXCHGQ and INCQ, and with nothing else")
	default:
		a.text.code, a.locked = append(a.text.code, instruction{s.source, a.instruction(op, operands)}), false
	}
}

func (a *assembler) instruction(op string, operands []string) func(*cpu) {
	switch len(operands) {
	case 0:
		if op == "RET" {
			return func(c *cpu) { c.next = -1 }
		}
	case 1:
		if op == "INCQ" {
			at := a.memory(operands[0])
			return func(c *cpu) { c.tested = false; at(c).(*Hint).CountBarrier() }
		}
		return a.jump(op, operands[0])
	case 2:
		return a.binary(op, operands[0], operands[1])
	}
	panic(op + " is unknown")
}

func (a *assembler) jump(op, to string) func(*cpu) {
	if m := symbol.FindStringSubmatch(to); m != nil && op == "JMP" {
		then := lookup(a.Funcs, m[1])
		return func(c *cpu) { c.next, c.then = -1, then }
	}
	target := new(int)
	if a.jumps = append(a.jumps, jump{a.at, a.text, to, target}); op == "JMP" {
		return func(c *cpu) { c.next = *target }
	}
	taken := lookup(conditions, op)
	return func(c *cpu) {
		if !c.tested {
			Failf("the assembly jumps on flags that the explorer doesn't know")
		}
		if taken(c) {
			c.next = *target
		}
	}
}

func (a *assembler) binary(op, first, second string) func(*cpu) {
	switch {
	case op == "MOVQ", op == "MOVB" && argument.MatchString(second):
		get, set := a.reader(first), a.writer(second)
		return func(c *cpu) { set(c, get(c)) }
	case op == "LEAQ" && symbol.MatchString(first):
		d, to := datum{array: lookup(a.Arrays, symbol.FindStringSubmatch(first)[1])}, register(second)
		return func(c *cpu) { c.registers[to] = d }
	case op == "CMPXCHGQ":
		get, at := a.reader(first), a.memory(second)
		return func(c *cpu) { c.compareAndSwap(get(c), at(c)) }
	}
	operate, x, y, to := lookup(operations, op), a.reader(first), a.reader(second), -1
	if op == "XORQ" && first == second {
		x, y = a.reader("$0"), a.reader("$0") // What the register held doesn't matter.
	}
	if op != "TESTQ" && op != "CMPQ" {
		to = register(second)
	}
	tested := !strings.HasPrefix(op, "SH")
	return func(c *cpu) {
		result, carry := operate(x(c).bits(), y(c).bits())
		if c.zero, c.carry, c.tested = result == 0, carry, tested; to >= 0 {
			c.registers[to] = number(result)
		}
	}
}

func register(name string) int {
	i := slices.Index(registerNames[:], name)
	if i < 0 {
		panic(name + " is not a register")
	}
	return i
}

func (a *assembler) reader(operand string) func(*cpu) datum {
	if i := slices.Index(registerNames[:], operand); i >= 0 {
		return func(c *cpu) datum { return c.registers[i] }
	}
	if m := immediate.FindStringSubmatch(operand); m != nil {
		d := number(a.constant(m[1] + m[2]))
		return func(*cpu) datum { return d }
	}
	at := a.memory(operand)
	return func(c *cpu) datum { return datum{Value: at(c).Load(), known: true} }
}

func (a *assembler) writer(operand string) func(*cpu, datum) {
	if i := slices.Index(registerNames[:], operand); i >= 0 {
		return func(c *cpu, d datum) { c.registers[i] = d }
	}
	at := a.memory(operand)
	return func(c *cpu, d datum) {
		d.bits()
		at(c).StoreLight(d.Value)
	}
}

// constant works from left to right, since its operators have one precedence.
func (a *assembler) constant(expression string) (sum uint64) {
	for _, m := range term.FindAllStringSubmatch(expression, -1) {
		n, err := strconv.ParseUint(m[2], 0, 64)
		if err != nil {
			n = lookup(a.Consts, m[2])
		}
		sum, _ = operations[map[string]string{"": "ADDQ", "+": "ADDQ", "-": "SUBQ", "|": "ORQ"}[m[1]]](n, sum)
	}
	return sum
}

// A stackSlot is a part of a Frame.
type stackSlot Value

func (s *stackSlot) Load() Value        { return Value(*s) }
func (s *stackSlot) StoreLight(v Value) { *s = stackSlot(v) }

func (a *assembler) memory(operand string) func(*cpu) Location {
	if m := argument.FindStringSubmatch(operand); m != nil {
		i := (m[1][0] - '0') / 8
		return func(c *cpu) Location { return (*stackSlot)(&c.frame[i]) }
	}
	if m := symbol.FindStringSubmatch(operand); m != nil {
		at := lookup(a.Globals, m[1])
		return func(*cpu) Location { return at }
	}
	if m := indexed.FindStringSubmatch(operand); m != nil {
		base, index, scale := register(m[1]), register(m[2]), uint64(m[3][0]-'0')
		return func(c *cpu) (at Location) {
			if array := c.registers[base].array; array != nil {
				at = array(c.registers[index].bits() * scale)
			}
			if at == nil {
				Failf("the assembly's %s is no element of an array", operand)
			}
			return at
		}
	}
	m := field.FindStringSubmatch(operand)
	if m == nil {
		panic(operand + " is no operand")
	}
	// A pointer with no offset is to a Word.
	base, find := register(m[2]), a.Fields[m[1]]
	if m[1] != "" {
		find = lookup(a.Fields, m[1])
	}
	return func(c *cpu) Location {
		p := c.registers[base].P
		if p == nil {
			Failf("the assembly's %s is not by way of a pointer", operand)
		}
		if find == nil {
			return (*Word)(p)
		}
		return find(p)
	}
}
