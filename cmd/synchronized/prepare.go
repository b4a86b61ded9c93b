package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/codebase"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/overlay"
)

// prepare writes the overlay, and works out the go command's flags.
func (r *run) prepare(ctx context.Context) error {
	platform := r.goTool.GOOS + "/" + r.goTool.GOARCH
	if r.shake > 0 && !slices.Contains([]string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"}, platform) {
		return fmt.Errorf("there is no seeded scheduler for %s; use -sync.shake on Linux or macOS, with amd64 or arm64", platform)
	}
	users, err := readOverlay(r.args.values["overlay"])
	if err != nil {
		return err
	}
	files, err := overlay.Make(r.goTool.GOROOT, r.shake > 0)
	if err != nil {
		return fmt.Errorf("%s is not as this command expects (%w); install the command's latest release, or use an earlier Go", r.goTool.GOVERSION, err)
	}
	index := filepath.Join(r.scratch, "overlay.json")
	if err := r.writeOverlay(index, files, users); err != nil {
		return err
	}
	r.packages = r.args.packages
	r.flags = slices.Concat([]string{"-overlay=" + index, r.tagsFlag()}, r.gcflags())
	listed := slices.Concat(r.flags, r.args.buildFlags(), []string{fmt.Sprint("-test=", r.verb == "test"), "--"}, r.packages)
	r.project = codebase.New(ctx, r.goTool, users, listed...)

	if !r.args.runs(r.verb) {
		if err := r.addJudge(ctx, files, users); err != nil {
			return err
		}
		if err := r.writeOverlay(index, files, users); err != nil {
			return err
		}
	}
	if r.verb == "test" && !r.args.has("count") {
		r.flags = append(r.flags, "-count=1") // A cached result would make no reports.
	}
	if !r.coversStandard() {
		return nil
	}
	if r.args.has("toolexec") {
		return errors.New("-toolexec can't be used with a -coverpkg that may match the standard library; leave one of them out")
	}
	flag, err := selfFlag("toolexec", toolexecMark, index)
	r.flags = append(r.flags, flag)
	return err
}

// tagsFlag adds the tags by which the library, if the project has it, tells of its locks.
func (r *run) tagsFlag() string {
	tags := append(strings.Fields(strings.ReplaceAll(r.args.values["tags"], ",", " ")), "synchronized_command")
	if r.shake > 0 {
		tags = append(tags, "synchronized_portable")
	}
	return "-tags=" + strings.Join(tags, ",")
}

// gcflags returns the user's. For the scheduler it adds that atomic operations are calls,
// so that they can have points. The last flag that matches a package is the one that counts.
func (r *run) gcflags() (flags []string) {
	const asCalls = "-d=ssa/intrinsics/off"
	values := r.args.gcflags
	if r.shake > 0 {
		values = []string{"all=" + asCalls}
		for _, value := range r.args.gcflags {
			values = append(values, strings.TrimSpace(value+" "+asCalls))
		}
		values = append(values, "std=")
	}
	for _, value := range values {
		flags = append(flags, "-gcflags="+value)
	}
	return flags
}

// coversStandard reports whether -coverpkg has a pattern that may match a patched package.
func (r *run) coversStandard() bool {
	return slices.ContainsFunc(strings.Split(r.args.values["coverpkg"], ","), func(pattern string) bool {
		top, _, _ := strings.Cut(pattern, "/")
		return pattern != "" && top != "." && top != ".." && !strings.Contains(strings.ReplaceAll(top, "...", ""), ".")
	})
}

// roots lists the packages that the command line names, without their imports.
func (r *run) roots(ctx context.Context) ([]*codebase.Package, error) {
	return codebase.List(ctx, r.goTool, slices.Concat([]string{"-find", r.flags[0], r.tagsFlag()}, r.args.buildFlags(), []string{"--"}, r.args.packages)...)
}

// addJudge makes the programs that are built judge themselves.
func (r *run) addJudge(ctx context.Context, files overlay.Files, users map[string]string) error {
	table, err := r.project.Table()
	if err != nil {
		return err
	}
	roots, err := r.roots(ctx)
	if err != nil {
		return err
	}
	importer := filepath.Join(r.scratch, "main.go.txt")
	for _, pkg := range roots {
		if r.verb != "build" || pkg.Name != "main" {
			continue
		}
		if r.goTool.InModuleCache(pkg.Dir) {
			return fmt.Errorf("%s is in the module cache, where nothing can be added to it; build it from a copy of its source", pkg.ImportPath)
		}
		const name = "synchronized_judge.go"
		users[filepath.Join(pkg.Dir, name)] = importer
		if pkg.ImportPath == "command-line-arguments" {
			r.packages = append(slices.Clip(r.packages), filepath.Join(filepath.Dir(r.packages[0]), name))
		}
	}
	return errors.Join(files.AddJudge(table), os.WriteFile(importer, overlay.ImportJudge("main"), 0o666))
}

// overlayIndex is the file that go build -overlay reads.
type overlayIndex struct{ Replace map[string]string }

func (r *run) writeOverlay(index string, files overlay.Files, users map[string]string) error {
	places, err := files.Write(r.scratch)
	if err != nil {
		return err
	}
	replace := maps.Clone(users)
	for name, place := range places {
		file := filepath.Join(r.goTool.GOROOT, "src", name)
		if _, taken := users[file]; taken {
			return fmt.Errorf("-overlay replaces %s, which this command must patch", file)
		}
		replace[file] = place
	}
	text, err := json.Marshal(overlayIndex{replace})
	if err != nil {
		return err
	}
	return os.WriteFile(index, text, 0o666)
}

// readOverlay returns the replacements in an overlay's index, if one is named, by absolute paths.
func readOverlay(file string) (map[string]string, error) {
	replace := map[string]string{}
	if file == "" {
		return replace, nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("-overlay: %w", err)
	}
	var index overlayIndex
	if err := json.Unmarshal(text, &index); err != nil {
		return nil, fmt.Errorf("-overlay: %s: %w", file, err)
	}
	for from, to := range index.Replace {
		path, err := filepath.Abs(from)
		if err != nil {
			return nil, err
		}
		replace[path] = to
	}
	return replace, nil
}
