package flow

import (
	"fmt"
	"go/token"
	"go/types"
	"regexp"
	"strings"
	"sync"
)

// A Ref is a Place in a form that can be compared, and passed to other packages.
// It starts at Var, Param or Global, or else at something unknown.
type Ref struct {
	v      *types.Var
	Param  int // 1 for the receiver of the function that it describes, 2 for the first parameter, ...
	Global string
	Path   string // such as .shards[i].mu, with [?] for an index that isn't known
	Class  Class

	Tail string // the end of Path that is inside one object
	Link Link   // the last step on the way to that object
	Sole bool   // that step is its own object's only pointer to such an object
}

// A Class is the declaration of a lock, which many objects may share. It is zero if that is unknown.
type Class struct {
	Scope, Name string
	Generic     bool // it is a field of a generic type, whose uses have little to do with each other
}

// in returns the class of c's lock when its object is in a variable or field of class outer.
func (c Class) in(outer Class) Class {
	switch {
	case !c.Known():
		return outer
	case c.Generic && outer.Known():
		outer.Name += c.Name[strings.LastIndexByte(c.Name, '.'):]
		return outer
	}
	return c
}

// anywhere returns a Ref for r's lock in an unknown object. It keeps only whether a back pointer leads there.
func (r Ref) anywhere() Ref {
	switch {
	case r.Class.Generic:
		return Ref{}
	case r.Link == Up:
		return Ref{Class: r.Class, Link: Up}
	}
	return Ref{Class: r.Class}
}

// Known reports whether c is a declaration.
func (c Class) Known() bool { return c != Class{} }

// Type is the name of the type that declares c, if c is a field.
func (c Class) Type() string {
	name, _, _ := strings.Cut(c.Name, ".")
	return name
}

// Parent returns the object that has r as a field, or as an element of a field.
func (r Ref) Parent() (Ref, bool) {
	if strings.HasSuffix(r.Path, "]") {
		r.Path = r.Path[:strings.LastIndexByte(r.Path, '[')]
	}
	i := strings.LastIndexAny(r.Path, ".]")
	if i < 0 || r.Path[i] != '.' {
		return Ref{}, false
	}
	return Ref{v: r.v, Param: r.Param, Global: r.Global, Path: r.Path[:i]}, true
}

// Var returns the local variable or parameter that r starts at, or nil.
func (r Ref) Var() *types.Var { return r.v }

// SameRoot reports whether r and other are known to start at one variable.
func (r Ref) SameRoot(other Ref) bool {
	return r.v == other.v && r.Param == other.Param && r.Global == other.Global && (r.v != nil || r.Param != 0 || r.Global != "")
}

// Is reports whether r and other are certainly one thing.
func (r Ref) Is(other Ref) bool {
	return r.SameRoot(other) && r.Path == other.Path && !strings.Contains(r.Path, "[?]")
}

// Captured reports whether r goes through a variable that a stored function has captured, which may have any object.
func (r Ref) Captured() bool { return strings.Contains(r.Path, "(") }

// Owner is the path to the object that r is in.
func (r Ref) Owner() string { return strings.TrimSuffix(r.Path, r.Tail) }

// LeadsBackTo reports whether r goes from the object of lock to a part of that
// object, or a part of that part, and on to the part's owner, as s.conn.server.mu does for s.mu.
// So does the way from a part to its owner and on to the owner's only such part, as c.server.conn.mu does for c.mu.
func (r Ref) LeadsBackTo(lock Ref) bool {
	way, ok := strings.CutPrefix(r.Owner(), lock.Owner())
	fields := strings.Count(way, ".")
	// A struct that several types embed says nothing of which of them the way has come to.
	if strings.HasPrefix(r.Tail, "."+r.Class.Type()+".") && r.Link == Up {
		return false
	}
	return ok && (r.Link == Up || r.Link == Back || r.Sole && fields == 2 && !strings.Contains(way, "[")) && r.SameRoot(lock) && r.Class == lock.Class && r.Class.Known() && r.Tail == lock.Tail &&
		strings.HasPrefix(way, ".") && (fields == 2 || fields == 3) && !strings.Contains(lock.Path, "[?]")
}

// MadeBy reports whether r goes from some part to its maker, and lock is in an object of the maker's type that is a method's
// receiver, the receiver's own maker, or the only one that the receiver has. A method rarely handles the parts of another such object,
// though in the last case it may be given one to copy.
func (r Ref) MadeBy(lock Ref) bool {
	return r.Link == Up && r.Class.Known() && r.Class == lock.Class && !r.SameRoot(lock) &&
		lock.v != nil && lock.v.Kind() == types.RecvVar && (lock.Owner() == "" || (lock.Link == Up || lock.Sole && (r.v == nil || r.v.Kind() != types.ParamVar)) && strings.Count(lock.Owner(), ".") == 1) && (r.Tail == "" || r.Tail == lock.Tail)
}

// Same reports whether r and other are one lock, by one name or by way of a back pointer.
func (r Ref) Same(other Ref) bool { return r.Is(other) || r.LeadsBackTo(other) || other.LeadsBackTo(r) }

// Apart reports whether r and other, two locks of one declaration, are shown to be in
// different objects. Each is reached along with a name for one and the same thing,
// such as a channel: r with shared, and other with otherShared.
func (r Ref) Apart(shared, other, otherShared Ref) bool {
	if len(shared.Path) < len(otherShared.Path) {
		return other.Apart(otherShared, r, shared)
	}
	// The shorter name starts part of the way along the longer one, so other can be restated in r's terms.
	if way, ok := strings.CutSuffix(shared.Path, otherShared.Path); ok && other.SameRoot(otherShared) && r.SameRoot(shared) {
		start := shared
		start.Path, start.Tail, start.Link, start.Sole, start.Class = way, "", Across, false, Class{}
		other = other.From(start)
	} else if otherShared.Path != "" && r.SameRoot(shared) != other.SameRoot(otherShared) && r.Class.Type() == shared.Class.Type() && shared.Class.Type() == otherShared.Class.Type() &&
		r.SameRoot(r) && other.SameRoot(other) {
		return true // One lock is in the shared thing's own object, and the other is in a second of that type.
	}
	return r.SameRoot(other) && anyIndex(r.Path) != anyIndex(other.Path) && !r.Same(other) && r.Class.Type() == shared.Class.Type()
}

// Below reports whether r is in an object that the object of lock has made, or that one of its parts has.
func (r Ref) Below(lock Ref) bool {
	way, ok := strings.CutPrefix(r.Owner(), lock.Owner())
	return ok && r.SameRoot(lock) && r.Link == Down && way != ""
}

var parentName = regexp.MustCompile(`^\.(?i:parent|father)\w*$`)

// Has reports whether r's object is the parent of other's in a tree: it has that in a collection, or is in its field for a parent.
func (r Ref) Has(other Ref) bool {
	down, below := strings.CutPrefix(other.Owner(), r.Owner())
	up, above := strings.CutPrefix(r.Owner(), other.Owner())
	return r.SameRoot(other) && (below && strings.Count(down, ".") == 1 && down[0] == '.' && strings.HasSuffix(down, "]") || above && parentName.MatchString(up))
}

// Distinct reports whether r and other are in parts that were made for two different fields.
func (r Ref) Distinct(other Ref) bool {
	field := func(r Ref) string { return r.Owner()[strings.LastIndexByte(r.Owner(), '.')+1:] }
	return r.Link == Down && other.Link == Down && field(r) != field(other)
}

// Beside reports whether r and other are in one object.
func (r Ref) Beside(other Ref) bool { return r.SameRoot(other) && r.Owner() == other.Owner() }

// Before reports whether other is in a second object of r's type, which a field of r's own object points to.
func (r Ref) Before(other Ref) bool {
	way, ok := strings.CutPrefix(other.Owner(), r.Owner())
	return ok && r.SameRoot(other) && strings.Count(way, ".") == 1 && other.Link != Up &&
		r.Class.Scope == other.Class.Scope && r.Class.Type() == other.Class.Type()
}

// maxPath ends the paths that recursion would lengthen for ever.
const maxPath = 6

// From returns r with its root replaced by base.
func (r Ref) From(base Ref) Ref {
	if r.Tail == r.Path {
		r.Tail, r.Link, r.Sole = base.Tail+r.Tail, base.Link, base.Sole
	}
	r.Class = r.Class.in(base.Class)
	r.v, r.Param, r.Global, r.Path = base.v, base.Param, base.Global, base.Path+r.Path
	if !r.SameRoot(r) || strings.Count(r.Path, ".") > maxPath {
		return r.anywhere()
	}
	return r
}

// Within returns the part of r that is past prefix, to be given to From.
func (r Ref) Within(prefix Ref) (Ref, bool) {
	rest, ok := strings.CutPrefix(r.Path, prefix.Path)
	if !ok || !r.SameRoot(prefix) || rest != "" && rest[0] != '.' && rest[0] != '[' {
		return Ref{}, false
	}
	r.Path = rest
	if len(r.Tail) > len(rest) {
		r.Tail = rest
	}
	return r, true
}

var localIndex = regexp.MustCompile(`\[[\pL_][\pL\d_]*\]`)

// anyIndex returns path without the names of its indexes, since two variables may have one value.
func anyIndex(path string) string {
	if !strings.Contains(path, "[") {
		return path
	}
	return localIndex.ReplaceAllString(path, "[?]")
}

// Outside returns r as the callers of f can name it.
func (p *Package) Outside(r Ref, f *Func) Ref {
	r.Path = anyIndex(r.Path)
	if !f.Declares(r.v) {
		return r
	}
	r.Param = f.Param(r.v)
	if r.Param == 0 || !p.Stable(r.v) {
		return r.anywhere()
	}
	r.v = nil
	return r
}

// Param returns the number that a Ref has for v, or 0 unless v is f's receiver or one of its parameters.
func (f *Func) Param(v *types.Var) int {
	if v != nil && v == f.Sig.Recv() {
		return 1
	}
	for i := range f.Sig.Params().Len() {
		if f.Sig.Params().At(i) == v {
			return i + 2
		}
	}
	return 0
}

// Ref returns pl as a Ref.
func (p *Package) Ref(pl Place) Ref {
	var r Ref
	switch v := pl.root; {
	case v == nil:
	case v.Kind() == types.PackageVar:
		r.Global, r.Class = v.Pkg().Path()+"."+v.Name(), Class{Scope: v.Pkg().Path(), Name: v.Name()}
	case v.Kind() == types.LocalVar && p.independent(v):
		r.v, r.Class = v, Class{Scope: p.fields.scope(v), Name: v.Name()}
	default:
		r.v = v
	}
	for _, s := range pl.steps {
		if s.field == nil {
			r.Tail, r.Link, r.Sole = "", Across, false
			if s.varies {
				s.text = "[?]"
			}
			r.Path += s.text
			continue
		}
		name := p.fields.name(s.field)
		r.Path, r.Tail = r.Path+s.text, r.Tail+s.text
		if !name.wraps {
			r.Class = name.class.in(r.Class)
		}
		if t := s.field.Type(); refers(t) && !IsLock(t) {
			r.Tail, r.Link, r.Sole = "", p.links[s.field], name.back
			if r.Link == Up && (name.owner == nil || sameKind(name.owner, Deref(t))) {
				r.Link = Across // Among objects of one type, the maker is just another.
			} else if r.Link == Across && name.back {
				r.Link = Back
			}
		}
	}
	if pl.root == nil {
		return r.anywhere()
	}
	return r
}

// Field returns the way from an object to one of its fields, to be given to From.
func (p *Package) Field(field *types.Var) Ref {
	return p.Ref(Variable(field).Select(field))
}

// LockRef is Ref for the target of an Op. The class of an object's monitor is the object's type.
// So is that of a value which stands for a lock, unless it is in a field.
func (p *Package) LockRef(pl Place) Ref {
	r := p.Ref(pl)
	if pl.typ == nil || IsLock(pl.typ) {
		return r
	}
	standIn := hasPlainMethod(pl.typ, "Unlock")
	if _, field := pl.split(); field == nil || !standIn {
		r.Class = Class{}
		if named, ok := types.Unalias(Deref(pl.typ)).(*types.Named); ok && named.Obj().Pkg() != nil && (standIn || !types.IsInterface(named)) {
			r.Class = Class{Scope: named.Obj().Pkg().Path(), Name: named.Obj().Name()}
		}
	}
	return r
}

// fieldNames finds the type that declares a field, which go/types doesn't record.
type fieldNames struct {
	fset *token.FileSet

	mu   sync.Mutex
	of   map[*types.Var]fieldName
	read map[*types.Package]bool
}

type fieldName struct {
	class Class
	owner types.Type
	wraps bool // the owner is only a lock by another name, so the class is that of whatever holds the owner

	back, asked bool // back says that the field is a Back link, once name has been asked for it
}

var wrapperName = regexp.MustCompile(`(?i)(mutex|^(rw)?lock(er)?)$`)

func (n *fieldNames) name(field *types.Var) fieldName {
	n.mu.Lock()
	defer n.mu.Unlock()
	if pkg := field.Pkg(); pkg != nil && !n.read[pkg] {
		n.read[pkg] = true
		for _, name := range pkg.Scope().Names() {
			switch obj := pkg.Scope().Lookup(name).(type) {
			case *types.TypeName:
				if !obj.IsAlias() {
					n.add(obj, name, obj.Type().Underlying())
				}
			case *types.Var:
				n.add(obj, name, obj.Type())
			}
		}
	}
	if _, ok := n.of[field]; !ok {
		n.of[field] = fieldName{class: Class{Scope: n.scope(field), Name: field.Name()}}
	}
	name := n.of[field]
	if !name.asked {
		name.back, name.asked = name.owner != nil && onlyWay(name.owner, field), true
		n.of[field] = name
	}
	return name
}

func (n *fieldNames) add(owner types.Object, prefix string, t types.Type) {
	s, ok := t.(*types.Struct)
	if !ok {
		return
	}
	path := owner.Pkg().Path()
	named, ok := owner.Type().(*types.Named)
	generic := ok && named.TypeParams().Len() > 0
	for f := range s.Fields() {
		// After "type B A", both have the field. It belongs to the one that it follows.
		if old, ok := n.of[f]; f.Pkg() != owner.Pkg() || ok && old.owner != nil && f.Pos() < owner.Pos() {
			continue
		}
		wraps := inSync(owner) || wrapperName.MatchString(owner.Name()) && IsLock(f.Type())
		n.of[f] = fieldName{class: Class{path, prefix + "." + f.Name(), generic && IsLock(f.Type())}, owner: owner.Type(), wraps: wraps}
		n.add(owner, prefix+"."+f.Name(), f.Type())
	}
}

// scope tells a variable or a field that has no qualified name from others of its name.
func (n *fieldNames) scope(v *types.Var) string {
	at := n.fset.Position(v.Pos())
	return fmt.Sprintf("%s:%d", at.Filename, at.Line)
}

// Portable returns r without a variable, which only this package could name.
func (r Ref) Portable() Ref {
	if r.v != nil {
		return r.anywhere()
	}
	return r
}
