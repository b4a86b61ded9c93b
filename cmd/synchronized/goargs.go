package main

import (
	"go/build"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The go command's flags, as far as they must be told from its packages.
var (
	// These decide what is compiled, and how.
	buildSwitches = strings.Fields("asan buildvcs linkshared modcacherw msan race trimpath")
	buildValues   = strings.Fields("asmflags buildmode compiler gccgoflags gcflags installsuffix ldflags p pgo pkgdir tags toolexec")
	// The command gives these its own values, made from the user's.
	takenValues   = strings.Fields("mod modfile overlay")
	otherSwitches = strings.Fields("a artifacts benchmem c cover failfast fullpath json n short v work x")
	otherValues   = strings.Fields(`C bench benchtime blockprofile blockprofilerate count covermode coverpkg coverprofile cpu
		cpuprofile debug-actiongraph debug-runtime-trace debug-trace exec fuzz fuzzminimizetime fuzztime list memprofile
		memprofilerate mutexprofile mutexprofilefraction o outputdir parallel run shuffle skip timeout trace vet`)
)

// goArgs is a command line for go test, go run or go build.
type goArgs struct {
	rest       []string // all of it but the taken flags
	buildFlags []string
	options    []string // the command's own
	packages   []string
	values     map[string]string // of each flag that the go command knows
}

// cutFlag takes a flag from args, with its value. The name is empty if args
// starts with something else. Flags of a test binary are not known.
func cutFlag(args []string) (name, value string, words int, known bool) {
	if len(args[0]) < 2 || args[0][0] != '-' || args[0] == "--" {
		return "", "", 0, false
	}
	name, value, hasValue := strings.Cut(strings.TrimPrefix(args[0][1:], "-"), "=")
	name = strings.TrimPrefix(name, "test.")
	takesValue := slices.Contains(slices.Concat(buildValues, takenValues, otherValues), name) ||
		strings.HasPrefix(name, optionPrefix) && name != "sync.strict"
	switch {
	case hasValue:
	case !takesValue:
		value = "true"
	case len(args) > 1:
		return name, args[1], 2, true
	default: // The go command will say that the value is missing.
		return name, "", 1, false
	}
	return name, value, 1, takesValue || slices.Contains(slices.Concat(buildSwitches, otherSwitches), name)
}

// parseGoArgs splits args as "go verb" does. It refuses nothing: that is left to go.
func parseGoArgs(verb string, args []string, goflags string) goArgs {
	g := goArgs{values: map[string]string{}}
	for _, flag := range strings.Fields(goflags) {
		if name, value, _, known := cutFlag([]string{strings.Trim(flag, `"'`)}); known {
			g.values[name] = value
		}
	}
	// For go test, flags may follow the packages, and an unknown one ends them.
	closed, mayBeValue := false, false
	for len(args) > 0 && args[0] != "--" && args[0] != "-args" && args[0] != "--args" {
		name, value, words, known := cutFlag(args)
		if name == "" && (verb != "test" || closed && !mayBeValue) {
			break
		}
		words = max(words, 1)
		if strings.HasPrefix(name, optionPrefix) {
			g.options, args = append(g.options, args[:words]...), args[words:]
			continue
		}
		switch {
		case name == "" && !closed:
			g.packages = append(g.packages, args[0])
		case known:
			g.values[name] = value
			if slices.Contains(buildSwitches, name) || slices.Contains(buildValues, name) {
				g.buildFlags = append(g.buildFlags, args[:words]...)
			}
		}
		if name != "" && (!known || len(g.packages) > 0) {
			closed = true
		}
		mayBeValue = name != "" && !known && !strings.Contains(args[0], "=")
		if !known || !slices.Contains(takenValues, name) {
			g.rest = append(g.rest, args[:words]...)
		}
		args = args[words:]
	}
	g.rest = append(g.rest, args...)
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	switch verb {
	case "build":
		g.packages = args
	case "run": // Files, or one package; the rest is the program's.
		n := 0
		for n < len(args) && strings.HasSuffix(args[n], ".go") {
			n++
		}
		g.packages = args[:min(max(n, 1), len(args))]
	}
	return g
}

// hasVersion reports whether go run takes pkg for path@version.
func hasVersion(pkg string) bool {
	return strings.Contains(pkg, "@") && !strings.HasSuffix(pkg, ".go") && !build.IsLocalImport(pkg) && !filepath.IsAbs(pkg)
}

func (g goArgs) has(name string) bool {
	_, ok := g.values[name]
	return ok
}

func (g goArgs) isOn(name string) bool {
	on, _ := strconv.ParseBool(g.values[name])
	return on
}

func (g goArgs) covers() bool {
	return g.isOn("cover") || g.has("covermode") || g.has("coverpkg") || g.has("coverprofile")
}

// runs reports whether the go command will run what it builds.
func (g goArgs) runs(verb string) bool { return verb != "build" && !g.isOn("c") && !g.isOn("n") }
