package names

import (
	"fmt"
	"strings"
	"testing"
)

func TestKey(t *testing.T) {
	type pair struct {
		a any
		b [2]uint8
	}
	p, c := new(int), make(chan int)
	for key, want := range map[any]string{
		nil: "nil", -1: "-1", float32(0.1): "0.1", 1i: "(0+1i)", true: "true", "": `""`, "a\x1b\xff": `"a\x1b\xff"`,
		pair{"x", [2]uint8{1, 2}}: `{"x" {1 2}}`, pair{}: "{nil {0 0}}",
		p: fmt.Sprintf("(*int)(%p)", p), c: fmt.Sprintf("(chan int)(%p)", c),
		"a" + strings.Repeat("é", 99): `"a` + strings.Repeat("é", 49) + `"...`,
		[1000]int{}:                   "{" + strings.Repeat("0 ", 50) + "...}",
	} {
		if got := Key(key); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
