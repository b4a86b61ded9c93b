//go:build explore

package explore_test

import (
	"strings"
	"testing"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/explore"
)

var wordSymbols = explore.Symbols{
	Consts: map[string]uint64{"const_three": 3},
	Fields: map[string]func(unsafe.Pointer) explore.Location{
		"pair_second": func(p unsafe.Pointer) explore.Location { return &(*[2]explore.Word)(p)[1] },
	},
}

// Each program finds 10 in AX and the address of the words 5 and 6 in DI. It returns AX.
func TestInstructions(t *testing.T) {
	const orZero = "; MOVQ $0, AX; skip:"
	for code, want := range map[string]uint64{
		"ADDQ $(const_three|4-1), AX":                16,
		"SUBQ $11, AX":                               1<<64 - 1,
		"ANDQ $6, AX; ORQ $1, AX; XORQ $0x11, AX":    0x12,
		"SHLQ $4, AX; SHRQ $1, AX":                   80,
		"MOVQ AX, (DI); ADDQ (DI), AX":               20,
		"MOVQ pair_second(DI), AX":                   6,
		"TESTQ $5, AX; JEQ skip" + orZero:            10,
		"CMPQ AX, $10; JCC skip" + orZero:            10,
		"CMPQ AX, $11; JCC skip" + orZero:            0,
		"CMPQ (DI), AX; JCS skip" + orZero:           10,
		"LOCK; CMPXCHGQ AX, (DI); JNE skip" + orZero: 5,
		"MOVQ $5, AX; MOVQ $7, CX; LOCK; CMPXCHGQ CX, (DI); JNE skip; MOVQ (DI), AX; skip:": 7,
	} {
		p, err := explore.Assemble("test.s", "#define END \\\n MOVQ AX, ret+8(FP); \\\n RET\n"+
			"TEXT ·f(SB), NOSPLIT, $0-16\n MOVQ p+0(FP), DI // a comment\n MOVQ $10, AX\n"+code+"\nEND", wordSymbols)
		if err != nil {
			t.Fatal(err)
		}
		var got uint64
		r := explore.Search(explore.Options{Machine: explore.X86, Limit: 1}, func() {
			var pair [2]explore.Word
			pair[0].Store(explore.Value{N: 5})
			pair[1].Store(explore.Value{N: 6})
			explore.Run(func() { got = p.Call("f", explore.Frame{{P: unsafe.Pointer(&pair)}})[1].N })
		})
		if got != want || r.Failure != "" {
			t.Errorf("%s: got %d, want %d; %s", code, got, want, r.Failure)
		}
	}
}

func TestUnknownAssemblyIsRefused(t *testing.T) {
	for _, code := range []string{
		"XCHGQ AX, (DI)", "MFENCE", "MOVL AX, BX", "MOVB AX, (DI)", "MOVQ 8(DI), AX", "MOVQ pair_third(DI), AX",
		"MOVQ $const_four, AX", "MOVQ $(1<<3), AX", "MOVQ ·global(SB), AX", "MOVQ AX, R15", "ADDQ $1, (DI)",
		"CMPXCHGQ CX, (DI)", "INCQ (DI)", "LOCK; ADDQ $1, AX", "JMP nowhere", "JLT skip; skip:", "JMP ·g(SB)", "#define F(x) RET", "#ifdef F",
	} {
		if _, err := explore.Assemble("test.s", "TEXT ·f(SB), NOSPLIT, $0\n"+code, wordSymbols); err == nil || !strings.HasPrefix(err.Error(), "test.s:2: ") {
			t.Errorf("%s: got the error %v, want one that names its line", code, err)
		}
	}
}
