package swap

import (
	"fmt"
	"go/ast"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/internal/diag/stack"
)

func (f *file) isTest() bool { return strings.HasSuffix(f.path, "_test.go") }

// testParameter returns the parameter of a function that go test would call
// with a *testing.T or *testing.M, as kind says. Like go test, it goes by the look.
func testParameter(decl ast.Decl, kind string) (*ast.FuncDecl, *ast.Field) {
	fn, ok := decl.(*ast.FuncDecl)
	if !ok || fn.Recv != nil || fn.Body == nil || fn.Type.Results != nil || fn.Type.Params.NumFields() != 1 ||
		!strings.HasPrefix(fn.Name.Name, "Test") || kind == "M" && fn.Name.Name != "TestMain" {
		return nil, nil
	}
	if star, ok := fn.Type.Params.List[0].Type.(*ast.StarExpr); !ok || typeName(star.X).Name != kind {
		return nil, nil
	}
	return fn, fn.Type.Params.List[0]
}

// hookTests makes each test in f say that it begins, and each run of the tests end in an audit.
func (u *unit) hookTests(f *file) {
	if !u.Tests {
		return
	}
	for _, decl := range f.syntax.Decls {
		if fn, _ := testParameter(decl, "M"); fn != nil && f.isTest() {
			f.insert(fn.Body.Lbrace+1, "defer "+f.use(testHookPackage, "Finish")+"();")
		} else if fn, param := testParameter(decl, "T"); fn != nil && f.isTest() && isType(u.info.TypeOf(param.Type), "testing", "T") {
			t := "__synchronized_t"
			if len(param.Names) == 0 {
				f.insert(param.Pos(), t+" ")
			} else if name := param.Names[0]; name.Name == "_" {
				f.replace(name.Pos(), name.End(), t)
			} else {
				t = name.Name
			}
			f.insert(fn.Body.Lbrace+1, fmt.Sprintf("%s(%q, %s);", f.use(testHookPackage, "Test"), fn.Name.Name, t))
		}
	}
	audited := func(m ast.Expr) {
		if t := u.info.TypeOf(m); isType(t, "testing", "M") && t != pointee(t) {
			f.insert(m.Pos(), f.use(testHookPackage, "Audited")+"(")
			f.insert(m.End(), ")")
		}
	}
	for n := range ast.Preorder(f.syntax) {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if s := u.info.Selections[n]; s != nil && s.Kind() == types.MethodVal && n.Sel.Name == "Run" {
				audited(n.X)
			}
		case *ast.CallExpr: // as in goleak.VerifyTestMain(m)
			if callee, ok := u.info.TypeOf(n.Fun).(*types.Signature); ok {
				for i, arg := range n.Args[:min(len(n.Args), callee.Params().Len())] {
					if onlyRuns(callee.Params().At(i).Type()) {
						audited(arg)
					}
				}
			}
		}
	}
}

func onlyRuns(t types.Type) bool {
	i, ok := types.Unalias(t).Underlying().(*types.Interface)
	return ok && i.NumMethods() == 1 && i.Method(0).Name() == "Run"
}

// addTestMains gives a TestMain to each package that has tests and has none.
func (b *build) addTestMains(units []*unit) error {
	done := map[string]bool{}
	for _, u := range units {
		for _, f := range u.files {
			done[u.ForTest] = done[u.ForTest] || f.isTest() && slices.ContainsFunc(f.syntax.Decls, func(decl ast.Decl) bool {
				fn, _ := testParameter(decl, "M")
				return fn != nil
			})
		}
	}
	const testMain = "\n//line " + stack.GeneratedTest + ":1\nfunc TestMain(m *%s) { %s(m).Run() }\n"
	var crowded []*unit // They use the name for something else.
	for _, u := range units {
		if i := slices.IndexFunc(u.files, (*file).isTest); i < 0 || done[u.ForTest] {
			continue
		} else if f := u.files[i]; u.pkg.Scope().Lookup("TestMain") == nil {
			f.tail, done[u.ForTest] = fmt.Sprintf(testMain, f.use("testing", "M"), f.use(testHookPackage, "Audited")), true
		} else if u.path() == u.ForTest {
			crowded = append(crowded, u)
		}
	}
	for _, u := range crowded {
		if _, external := u.packages[u.ForTest+"_test ["+u.ForTest+".test]"]; external {
			continue
		}
		text := fmt.Appendf(nil, "package %s_test\nimport (\"testing\"; %q)"+testMain, u.Name, testHookPackage, "testing.M", "testhook.Audited")
		if err := b.replace(filepath.Join(u.Dir, stack.GeneratedTest), text); err != nil {
			return err
		}
	}
	return nil
}
