package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file reads the comment on a lock that says which fields it guards.

var (
	// The clause starts with the verb, or with the lock as its subject.
	guardsClause = regexp.MustCompile(`(?i)^(?:(?:this |the )?\S+ (?:to )?)?(?:guards?|protects?):? ` +
		`(?:(?:all |concurrent )*(?:access(?:es)?) to )?(?:all )?(?:of )?(?:the )?(.*)`)
	theFollowing = regexp.MustCompile(`(?i)^(?:(?:following|next|remaining|below)(?: (\w+))?(?: fields| members| state)?|` +
		`(?:fields|members|everything|state) (?:below|that follow)(?: it)?)[.:]?$`)
	listBreak  = regexp.MustCompile(`,? (?:and|&) |, ?`)
	aboutLocks = regexp.MustCompile(`(?i)lock|mutex|\bmu\b|guard|protect|atomic|immutable|read-?only|constant|\bonly\b|\bnever\b|\bonce\b|\bsafe`)
)

// claimsOf returns, for each field that a lock's comment claims, the name of that lock.
func claimsOf(pass *analysis.Pass, syntax *ast.StructType) map[string]string {
	claims := map[string]string{}
	fields := syntax.Fields.List
	for i, decl := range fields {
		if !flow.IsLock(pass.TypesInfo.TypeOf(decl.Type)) || len(decl.Names) > 1 {
			continue
		}
		text := strings.Join(strings.Fields(decl.Comment.Text()+" . "+decl.Doc.Text()), " ")
		if excepted.MatchString(text) {
			continue
		}
		for _, clause := range clauseEnd.Split(text+" ", -1) {
			m := guardsClause.FindStringSubmatch(strings.TrimSpace(clause))
			if m == nil || qualified.MatchString(clause) {
				continue
			}
			names := listed(m[1])
			if following := theFollowing.FindStringSubmatch(m[1]); following != nil {
				names = fieldsBelow(pass, fields[i:], following[1])
			}
			for _, name := range names {
				claims[name] = namesOf(decl)[0]
			}
		}
	}
	return claims
}

// listed returns the words of a list such as "a, b and c". An item of several words is prose.
func listed(text string) []string {
	var names []string
	for _, item := range listBreak.Split(text, -1) {
		item = strings.TrimSuffix(strings.TrimSuffix(item, " field"), " fields")
		item = strings.Trim(item, "`'\"[].")
		if token.IsIdentifier(item) {
			names = append(names, item)
		}
	}
	return names
}

// fieldsBelow returns the names of the fields after the first, up to a blank
// line or another lock, and no more than count if that is a number.
func fieldsBelow(pass *analysis.Pass, fields []*ast.Field, count string) []string {
	line := func(pos token.Pos) int { return pass.Fset.PositionFor(pos, false).Line }
	var names []string
	for i, decl := range fields[1:] {
		top := decl.Pos()
		if decl.Doc != nil {
			top = decl.Doc.Pos()
		}
		if line(top) > line(fields[i].End())+1 && (i > 0 || decl.Doc != nil) || flow.IsLock(pass.TypesInfo.TypeOf(decl.Type)) {
			break
		}
		names = append(names, namesOf(decl)...)
	}
	n, err := strconv.Atoi(count)
	if err != nil {
		n = 1 + slices.Index([]string{"field", "two", "three", "four", "five", "six"}, strings.ToLower(count))
	}
	if n > 0 {
		return names[:min(n, len(names))]
	}
	return names
}

// namesOf returns the names that decl declares, or that of the type that it embeds.
func namesOf(decl *ast.Field) []string {
	var names []string
	for _, id := range decl.Names {
		names = append(names, id.Name)
	}
	for e := decl.Type; names == nil; {
		switch t := e.(type) {
		case *ast.StarExpr:
			e = t.X
		case *ast.IndexExpr:
			e = t.X
		case *ast.IndexListExpr:
			e = t.X
		case *ast.SelectorExpr:
			e = t.Sel
		default:
			names = []string{types.ExprString(t)}
		}
	}
	return names
}
