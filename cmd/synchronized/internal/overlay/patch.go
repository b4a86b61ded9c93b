package overlay

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A patch changes the functions or structs that names lists. It replaces old, which must
// be there, wherever it is in them. With old empty it puts new first in a function, or last
// in a struct. No patch adds a line, so stack traces stay true.
type patch struct{ file, names, old, new string }

// atEnd is the old of a patch that puts new last in a function.
const atEnd = "\x00"

// A body is what is inside the braces of a function or a struct.
type body struct {
	start, end int
	text       string
	isStruct   bool
}

// applyAll applies the patches of one file.
func applyAll(patches []patch, source []byte) ([]byte, error) {
	bodies, err := findBodies(source)
	if err != nil {
		return nil, err
	}
	for _, p := range patches {
		for name := range strings.FieldsSeq(p.names) {
			switch b := bodies[name]; {
			case b == nil:
				return nil, fmt.Errorf("there is no %s", name)
			case p.old == atEnd || p.old == "" && b.isStruct:
				b.text += p.new + ";"
			case p.old == "":
				b.text = p.new + ";" + b.text
			case strings.Contains(b.text, p.old):
				b.text = strings.ReplaceAll(b.text, p.old, p.new)
			default:
				return nil, fmt.Errorf("%s has no %q", name, p.old)
			}
		}
	}
	var patched []byte
	done := 0
	for _, b := range slices.SortedFunc(maps.Values(bodies), func(a, b *body) int { return a.start - b.start }) {
		patched = append(append(patched, source[done:b.start]...), b.text...)
		done = b.end
	}
	return append(patched, source[done:]...), nil
}

// findBodies returns a file's bodies by name. That of a method is like "Mutex.Lock".
func findBodies(source []byte) (map[string]*body, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	bodies := map[string]*body{}
	add := func(name string, opening, closing token.Pos, isStruct bool) {
		start, end := int(opening-file.FileStart)+1, int(closing-file.FileStart)
		bodies[name] = &body{start, end, string(source[start:end]), isStruct}
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			if n.Body != nil {
				add(funcName(n), n.Body.Lbrace, n.Body.Rbrace, false)
			}
			return false
		case *ast.TypeSpec:
			if s, ok := n.Type.(*ast.StructType); ok {
				add(n.Name.Name, s.Fields.Opening, s.Fields.Closing, true)
			}
		case *ast.ValueSpec:
			return false
		}
		return true
	})
	return bodies, nil
}

func funcName(f *ast.FuncDecl) string {
	if f.Recv != nil {
		for n := range ast.Preorder(f.Recv.List[0].Type) {
			if receiver, ok := n.(*ast.Ident); ok {
				return receiver.Name + "." + f.Name.Name
			}
		}
	}
	return f.Name.Name
}

// The functions that store a pointer get no point, which would fall between the write
// barrier and the store. The methods of Pointer and Value have one instead.
const atomicOps = `((?:Load|Store|Swap|CompareAndSwap|Add|And|Or)(?:Int|Uint)(?:32|64)|Load(?:Pointer|Uintptr)|AddUintptr)`

var (
	atomicFiles = []string{
		"sync/atomic/doc.go", "sync/atomic/doc_64.go", "sync/atomic/asm.s",
		"runtime/race.go", "runtime/race_amd64.s", "runtime/race_arm64.s",
	}
	atomicDeclaration = regexp.MustCompile(`(?m)^func ` + atomicOps + `\((.*?)\)(.*)$`)
	atomicSymbol      = regexp.MustCompile(`(TEXT ·|sync∕atomic·|sync/atomic\.)` + atomicOps + `\b`)
)

// pointAtomics renames each assembly routine of sync/atomic, and gives its name to a
// function with a point. Only code that is compiled without intrinsics calls that.
func pointAtomics(source []byte) ([]byte, error) {
	var wrappers []byte
	for _, m := range atomicDeclaration.FindAllSubmatch(source, -1) {
		declaration, name, parameters, results := m[0], m[1], m[2], m[3]
		var arguments []string
		for parameter := range strings.SplitSeq(string(parameters), ",") {
			arguments = append(arguments, strings.Fields(parameter)[0])
		}
		call := fmt.Sprintf("raw%s(%s)", name, strings.Join(arguments, ", "))
		if len(results) > 0 {
			call = "return " + call
		}
		wrappers = fmt.Appendf(wrappers, "\n%s { synPoint(addr, %t); %s }\n", declaration, bytes.HasPrefix(name, []byte("Load")), call)
	}
	switch {
	case wrappers != nil:
		return append(atomicDeclaration.ReplaceAll(source, []byte("func raw$1($2)$3")), wrappers...), nil
	case atomicSymbol.Match(source):
		return atomicSymbol.ReplaceAll(source, []byte("${1}raw$2")), nil
	}
	return nil, errors.New("there are no atomic operations")
}

const mapsDir = "internal/runtime/maps"

var (
	// From Go 1.27, the fast paths hash a word without asking the map's type.
	wordHash = regexp.MustCompile(`\bhash = memHash64\w+\(.*\)`)
	// anyHash matches each statement that gives a key's hash its value.
	anyHash = regexp.MustCompile(`\bhash :?= (\w+)|\.Hasher\b`)
	// These hash what can't be a pointer on a 64-bit machine: a string, or 32 bits.
	harmlessHash = regexp.MustCompile(`^(synHash|memHash32\w+|memHashAES|memHashFallback)$`)
)

// hashByTag sends each hash of a key that could be a pointer through synHash. If one were
// missed, a key would be stored by one hash and looked up by another, and be lost without a
// word. So a way of hashing that is not known here is an error.
func hashByTag(source []byte) ([]byte, error) {
	source = bytes.ReplaceAll(source, []byte("typ.Hasher("), []byte("synHash(typ, "))
	source = wordHash.ReplaceAll(source, []byte("hash = synHash(typ, unsafe.Pointer(&key), m.seed)"))
	for line := range bytes.Lines(source) {
		code, _, _ := bytes.Cut(line, []byte("//"))
		if m := anyHash.FindSubmatch(code); m != nil && !harmlessHash.Match(m[1]) {
			return nil, fmt.Errorf("a key is hashed in an unknown way: %s", bytes.TrimSpace(code))
		}
	}
	return source, nil
}
