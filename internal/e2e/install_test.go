package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func fileURL(path string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/") }

// published returns an empty directory from which the go tool finds the working
// tree as version v0.1.0 of the module, in a local git repository.
func published(t *testing.T) place {
	root := checkout(t)
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	// Git may use no protocol but file, so the module's own path is never fetched.
	git := []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + filepath.Join(t.TempDir(), "config"), "GIT_ALLOW_PROTOCOL=file"}
	repository := place{t, t.TempDir(), git}
	repository.run("git", "init", "--bare")
	repository.run("git", "config", "--global", "user.name", "Test")
	repository.run("git", "config", "--global", "user.email", "test@example.com")
	repository.run("git", "config", "--global", "url."+fileURL(repository.dir)+".insteadOf", "https://"+module)
	tree := place{t, root.dir, append(git, "GIT_DIR="+repository.dir, "GIT_WORK_TREE="+root.dir)}
	tree.run("git", "add", "--all")
	tree.run("git", "commit", "--message=The working tree")
	tree.run("git", "tag", "v0.1.0")

	// A module cache of its own keeps that version out of the real one, which
	// serves the library's dependencies.
	downloads := fileURL(filepath.Join(root.run("go", "env", "GOMODCACHE"), "cache", "download"))
	p := place{t, t.TempDir(), append(root.env, git...)}
	p.env = append(p.env, "GOMODCACHE="+t.TempDir(), "GOFLAGS=-modcacherw -trimpath", "GOTOOLCHAIN=local", "GOSUMDB=off",
		"GOPROXY="+downloads+","+root.run("go", "env", "GOPROXY"), "GONOPROXY="+module)
	return p
}

func TestInstallFromALocalGitURL(t *testing.T) {
	p := published(t)
	p.add("hello", ".")
	p.run("go", "mod", "init", "user")
	p.run("go", "get", module+"@v0.1.0")
	if got := p.run("go", "run", "."); got != "8000" {
		t.Errorf("the program printed %q, want 8000", got)
	}
}
