package main

import (
	"debug/buildinfo"
	"runtime"
	"strings"
	"testing"
)

func TestVersion(t *testing.T) {
	built, err := buildinfo.ReadFile(binary)
	if err != nil {
		t.Fatal(err)
	}
	want := "synchronized " + built.Main.Version + " " + built.GoVersion + " " + runtime.GOOS + "/" + runtime.GOARCH + "\n"
	if got := invoke(t, t.TempDir(), "version"); got != (outcome{stdout: want}) {
		t.Errorf("got %+v, want %q", got, want)
	}
	if got := invoke(t, t.TempDir(), "version", "now"); got.status != 2 || !strings.Contains(got.stderr, `unexpected argument "now"`) {
		t.Errorf("with an argument: %+v", got)
	}
}
