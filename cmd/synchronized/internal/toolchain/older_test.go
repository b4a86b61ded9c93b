package toolchain

import "testing"

func TestRefuseNewer(t *testing.T) {
	for _, c := range []struct {
		builtBy, used string
		refused       bool
	}{
		{"go1.26.0", "go1.26.8\n", false},
		{"go1.27.1", "go1.26.8", false},
		{"go1.26.8 X:nodwarf5", "go1.27rc1", true},
		{"go1.99", "devel go1.100-abcdef", true},
	} {
		if err := refuseNewer(c.builtBy, c.used); (err != nil) != c.refused {
			t.Errorf("built by %s, used with %s: %v", c.builtBy, c.used, err)
		}
	}
}
