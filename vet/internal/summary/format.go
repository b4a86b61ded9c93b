package summary

import (
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

var (
	printName   = regexp.MustCompile(`^(?i:[sf]?print|append|log|trace|debug|info|notice|warn|warning|error|fatal|panic|skip)(ln)?$`)
	encoderName = regexp.MustCompile(`^(Marshal|MarshalIndent|Encode)$`)
	directive   = regexp.MustCompile(`%[-+# 0]*[\d*.\[\]]*[a-zA-Z%]`)
)

// formatted returns the calls of Format, Error and String that call makes if it is like Printf or Print,
// or of MarshalJSON if it encodes a value.
func (b *builder) formatted(call *ast.CallExpr) []invocation {
	sig, ok := b.info.TypeOf(call.Fun).Underlying().(*types.Signature)
	callee := typeutil.Callee(b.info, call)
	if callee != nil && callee.Pkg() != nil && callee.Pkg().Path() == "encoding/json" && encoderName.MatchString(callee.Name()) &&
		types.NewMethodSet(b.typeOf(call.Args[0])).Lookup(nil, "MarshalJSON") != nil {
		return []invocation{{fun: operand{expr: call.Args[0]}, method: "MarshalJSON", name: callee.Name() + "'s call of "}}
	}
	if !ok || callee == nil || !sig.Variadic() || call.Ellipsis.IsValid() || len(call.Args) < sig.Params().Len() {
		return nil
	}
	first := sig.Params().Len() - 1
	if rest, ok := sig.Params().At(first).Type().(*types.Slice); !ok || !types.IsInterface(rest.Elem()) {
		return nil
	}
	args := call.Args[first:]
	var verbs []string
	if first > 0 && b.info.Types[call.Args[first-1]].Value != nil && strings.HasSuffix(callee.Name(), "f") {
		format := b.info.Types[call.Args[first-1]].Value
		if format.Kind() != constant.String {
			return nil
		}
		for _, verb := range directive.FindAllString(constant.StringVal(format), -1) {
			if strings.ContainsAny(verb, "*[") {
				break // The arguments are no longer in step with the verbs.
			} else if !strings.HasSuffix(verb, "%") {
				verbs = append(verbs, verb)
			}
		}
	} else if printName.MatchString(callee.Name()) {
		for range args {
			verbs = append(verbs, "%v")
		}
	}
	var calls []invocation
	for i, verb := range verbs[:min(len(verbs), len(args))] {
		if method := formatMethod(b.info.TypeOf(args[i]), verb); method != "" {
			calls = append(calls, invocation{fun: operand{expr: args[i]}, method: method, name: callee.Name() + "'s call of "})
		}
	}
	return calls
}

// formatMethod returns the method that package fmt calls to print a t with that verb, or "".
func formatMethod(t types.Type, verb string) string {
	if _, basic := t.(*types.Basic); basic {
		return ""
	}
	var methods []string
	switch letter := verb[len(verb)-1]; {
	case letter == 'T' || letter == 'p':
	case letter == 'v' && strings.Contains(verb, "#"):
		methods = []string{"Format", "GoString"}
	case strings.IndexByte("vsqxXw", letter) >= 0:
		methods = []string{"Format", "Error", "String"}
	default:
		methods = []string{"Format"}
	}
	for _, name := range methods {
		obj, _, _ := types.LookupFieldOrMethod(t, false, nil, name)
		if m, ok := obj.(*types.Func); ok {
			params := m.Signature().Params()
			if name == "Format" && params.Len() == 2 && params.At(0).Type().String() == "fmt.State" || name != "Format" && params.Len() == 0 {
				return name
			}
		}
	}
	return ""
}
