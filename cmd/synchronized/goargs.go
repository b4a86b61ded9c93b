package main

import (
	"go/build"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The go command's flags, as far as they must be told from its packages.
var (
	// These decide what is compiled, and how.
	buildSwitches = strings.Fields("asan buildvcs linkshared modcacherw msan race trimpath")
	buildValues   = strings.Fields("asmflags buildmode compiler gccgoflags installsuffix ldflags mod modfile p pgo pkgdir toolexec")
	// The command gives these its own values, made from the user's.
	takenValues   = strings.Fields("gcflags overlay tags")
	otherSwitches = strings.Fields("a artifacts benchmem c cover failfast fullpath json n short v work x")
	otherValues   = strings.Fields(`C bench benchtime blockprofile blockprofilerate count covermode coverpkg coverprofile cpu
		cpuprofile debug-actiongraph debug-runtime-trace debug-trace exec fuzz fuzzminimizetime fuzztime list memprofile
		memprofilerate mutexprofile mutexprofilefraction o outputdir parallel run shuffle skip timeout trace vet`)
)

// goArgs is a command line for go test, go run or go build.
type goArgs struct {
	// flags are all but the command's own. The packages stand before flags[packagesAt], and
	// tail is what follows for the program.
	flags      []goFlag
	packagesAt int
	tail       []string
	options    []string // the command's own flags
	packages   []string
	values     map[string]string // of each flag that the go command knows
	gcflags    []string          // all of them, since each may be for other packages
}

// A goFlag is a flag with its value. Its name is empty if the go command doesn't know it.
type goFlag struct {
	name  string
	words []string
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
	for _, flag := range splitQuoted(goflags) {
		if name, value, _, known := cutFlag([]string{flag}); known {
			g.set(name, value)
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
		flag := goFlag{words: args[:words]}
		args = args[words:]
		switch {
		case strings.HasPrefix(name, optionPrefix):
			g.options = append(g.options, flag.words...)
			continue
		case name == "" && !closed:
			g.packages, g.packagesAt = append(g.packages, flag.words[0]), len(g.flags)
			continue
		case known:
			flag.name = name
			g.set(name, value)
		}
		g.flags = append(g.flags, flag)
		closed = closed || name != "" && (!known || len(g.packages) > 0)
		mayBeValue = name != "" && !known && !strings.Contains(flag.words[0], "=")
	}
	g.tail = args
	if verb == "test" {
		return g
	}
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	n := len(args)
	if verb == "run" { // Files, or one package; the rest is the program's.
		n = slices.IndexFunc(append(slices.Clip(args), ""), func(arg string) bool { return !strings.HasSuffix(arg, ".go") })
		n = min(max(n, 1), len(args))
	}
	g.packages, g.packagesAt, g.tail = args[:n], len(g.flags), args[n:]
	return g
}

func (g *goArgs) set(name, value string) {
	g.values[name] = value
	if name == "gcflags" {
		g.gcflags = append(g.gcflags, value)
	}
}

var quotedWord = regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`)

// splitQuoted splits GOFLAGS or the value of -exec as the go command does.
func splitQuoted(text string) (words []string) {
	for _, m := range quotedWord.FindAllStringSubmatch(text, -1) {
		words = append(words, m[1]+m[2]+m[3])
	}
	return words
}

// line returns the arguments with these packages, and without the named flags.
func (g goArgs) line(packages []string, without ...string) (args []string) {
	for i, flag := range g.flags {
		if i == g.packagesAt {
			args = append(args, packages...)
		}
		if !slices.Contains(without, flag.name) {
			args = append(args, flag.words...)
		}
	}
	if g.packagesAt == len(g.flags) {
		args = append(args, packages...)
	}
	return append(args, g.tail...)
}

// buildFlags returns the flags that decide what is compiled, other than the taken ones.
func (g goArgs) buildFlags() (args []string) {
	for _, flag := range g.flags {
		if slices.Contains(buildSwitches, flag.name) || slices.Contains(buildValues, flag.name) {
			args = append(args, flag.words...)
		}
	}
	return args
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

// runs reports whether the go command will run what it builds.
func (g goArgs) runs(verb string) bool { return verb != "build" && !g.isOn("c") && !g.isOn("n") }
