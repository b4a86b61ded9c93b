package swap

import (
	"go/version"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
)

// No module can be added to a vendored build, because the go command reads
// vendor/modules.txt without regard to the overlay. So vendoring is turned off,
// and each module is replaced by its directory in the vendor folder.

// A vendoredModule is an entry in modules.txt.
type vendoredModule struct {
	path, version string
	goVersion     string
	hasPackages   bool
}

// vendored returns the modules in the vendor folder, if the go command would use it.
func (b *build) vendored(vendor string, goLine *modfile.Go, workspace bool) (modules []vendoredModule, ok bool) {
	text, _ := os.ReadFile(filepath.Join(vendor, "modules.txt")) // An empty folder has none.
	info, err := os.Stat(vendor)
	byDefault := err == nil && info.IsDir() && goLine != nil && version.Compare("go"+goLine.Version, "go1.14") >= 0 &&
		workspace == strings.HasPrefix(string(text), "## workspace")
	if b.Mod != "vendor" && (b.Mod != "" || !byDefault) {
		return nil, false
	}
	current := new(vendoredModule)
	for line := range strings.Lines(string(text)) {
		switch words := strings.Fields(strings.ReplaceAll(line, ";", " ")); {
		case len(words) == 1:
			current.hasPackages = true
		case len(words) < 3:
		case words[0] == "#" && words[2] != "=>":
			modules = append(modules, vendoredModule{path: words[1], version: words[2]})
			current = &modules[len(modules)-1]
		case words[0] == "##" && words[len(words)-2] == "go":
			current.goVersion = words[len(words)-1]
		}
	}
	return modules, true
}

// unvendor returns a directory that the go command will take for m.
func (b *build) unvendor(vendor string, m vendoredModule) (dir string, err error) {
	text := "module " + modfile.AutoQuote(m.path) + "\n"
	if m.goVersion != "" {
		text += "go " + m.goVersion + "\n"
	}
	if !m.hasPackages { // What lies under its path belongs to other modules.
		goMod, err := b.write("go.mod", []byte(text))
		return filepath.Dir(goMod), err
	}
	dir = filepath.Join(vendor, m.path)
	return dir, b.replace(filepath.Join(dir, "go.mod"), []byte(text))
}
