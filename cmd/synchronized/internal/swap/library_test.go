package swap

import (
	"os/exec"
	"strings"
	"testing"
)

// This fails when a new top-level directory of the library is not named in
// source.go, or needs a module that has no stand-in.
func TestCopyHasTheWholeLibraryAndNoTests(t *testing.T) {
	files, err := libraryFiles()
	if err != nil {
		t.Fatal(err)
	}
	const format = `{{if .Module}}{{$p := .ImportPath}}{{range .GoFiles}}{{$p}}/{{.}} {{end}}{{range .IgnoredGoFiles}}{{$p}}/{{.}} {{end}}` +
		`{{range .SFiles}}{{$p}}/{{.}} {{end}}{{range .IgnoredOtherFiles}}{{$p}}/{{.}} {{end}}{{if ne $p "` + module + `"}}{{range .EmbedFiles}}{{$p}}/{{.}} {{end}}{{end}}{{end}}`
	out, err := exec.Command("go", "list", "-deps", "-f", format,
		module+"/sync", module+"/queued", module+"/debughttp", module+"/internal/graft/...").Output()
	if err != nil || len(out) == 0 {
		t.Fatal(err)
	}
	for path := range strings.FieldsSeq(string(out)) {
		name, ours := strings.CutPrefix(path, module+"/")
		switch dir := path[:strings.LastIndex(path, "/")]; {
		case !ours && grafts.Replace(`"`+dir+`"`) == `"`+dir+`"`:
			t.Errorf("%s has no stand-in", dir)
		case ours && files[placeInCopy(name)] == "" && !strings.HasSuffix(name, "_test.go"):
			t.Errorf("%s is not embedded", name)
		}
	}
	for name := range files {
		if strings.HasSuffix(name, "_test.go") {
			t.Errorf("%s is embedded", name)
		}
	}
}
