//go:build explore

package explore_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// The explorer runs Owner.Count as count.go has it, and amd64 ships count_tuned.go.
// Writing out the calls in the first must give the second, word for word.
func TestTunedCountIsCountWrittenOut(t *testing.T) {
	want := body(t, "count.go", "Count")
	for _, step := range [][2]string{
		{`sys\.Race \|\| `, ""}, // No race build has the second.
		{`r\.storeHolds\(n\)`, strings.ReplaceAll(body(t, "biased.go", "storeHolds"), "return ", "; ")},
		{`n := r\.holds\.Load\(\) \+ step; r\.holds\.StoreLight\(holds\) ; holds`, "r.holds.Raw += step; r.holds.Raw"},
		{`l\.Address\(\)`, strings.TrimPrefix(body(t, "word.go", "Address"), "return ")},
		{`\.(Load|Get)\(\)`, ".Raw"},
	} {
		want = regexp.MustCompile(step[0]).ReplaceAllLiteralString(want, step[1])
	}
	if got := body(t, "count_tuned.go", "Count"); got != want {
		t.Errorf("count_tuned.go has\n\t%s\nbut count.go comes to\n\t%s", got, want)
	}
}

// body returns the statements of a method in package lock, on one line.
func body(t *testing.T, file, method string) string {
	source, err := os.ReadFile("../lock/" + file)
	if err != nil {
		t.Fatal(err)
	}
	m := regexp.MustCompile(`(?m)^func \(\w+ \*\w+\) ` + method + `\(.*? \{(?: (.*) \}$|\n((?s:.*?))\n\}$)`).FindSubmatch(source)
	if m == nil {
		t.Fatalf("%s has no method %s", file, method)
	}
	return strings.Join(strings.Fields(regexp.MustCompile(`//.*`).ReplaceAllString(string(m[1])+string(m[2]), "")), " ")
}
