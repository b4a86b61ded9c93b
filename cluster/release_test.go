package cluster_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/go-synchronized/synchronized/cluster"
)

// releases are the commits that were released with version 1 of the stored format. The
// first has no readers.
var releases = []string{"e41010f", "12153c8"}

// A veteran is a process that runs an earlier release's code.
type veteran struct {
	w       world
	in      io.Writer
	answers chan string
}

func (w world) veteran(release string) veteran {
	if exec.Command("git", "cat-file", "-e", release+":cluster/go.mod").Run() != nil {
		w.Skip("this clone lacks the release; TestForeignProcess and TestForeignReaders check the documented rules")
	}
	dir := w.TempDir()
	run := func(in string, args ...string) {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.Env = in, append(os.Environ(), "GOWORK=off")
		if out, err := cmd.CombinedOutput(); err != nil {
			w.Fatalf("%v: %v\n%s", args, err, out)
		}
	}
	archive, program, module := filepath.Join(dir, "release.tar"), filepath.Join(dir, "veteran.exe"), filepath.Join(dir, "cluster")
	run("..", "git", "archive", "-o", archive, release)
	run(dir, "tar", "-xf", archive)
	w.must(os.CopyFS(filepath.Join(module, "veteran"), os.DirFS("testdata/release")))
	// The directory is new, so no build of the release's packages is ever cached.
	const unoptimized = "-gcflags=github.com/go-synchronized/...=-N -l -dwarf=false"
	run(module, "go", "build", "-buildvcs=false", unoptimized, "-ldflags=-s", "-o", program, "./veteran")

	cmd := exec.Command(program, append([]string{w.prefix}, endpoints...)...)
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	w.must(err)
	out, err := cmd.StdoutPipe()
	w.must(errors.Join(err, cmd.Start()))
	w.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	v := veteran{w, in, make(chan string, 16)}
	go func() {
		for lines := bufio.NewScanner(out); lines.Scan(); {
			v.answers <- lines.Text()
		}
	}()
	return v
}

func (v veteran) send(command string) veteran {
	_, err := fmt.Fprintln(v.in, command)
	v.w.must(err)
	return v
}

func (v veteran) returns(want error) {
	v.w.Helper()
	if got := receive(v.w, v.answers); got != fmt.Sprint(want) {
		v.w.Fatalf("the release answered %q, want %v", got, want)
	}
}

// token waits until the veteran is in its section.
func (v veteran) token() int64 {
	v.w.Helper()
	token, err := strconv.ParseInt(receive(v.w, v.answers), 10, 64)
	v.w.must(err)
	return token
}

// Each token is a revision at which its holder had the key, so their order is the
// order in which the holders got in.
func TestBesideEarlierReleases(t *testing.T) {
	t.Parallel()
	for _, release := range releases {
		t.Run(release, func(t *testing.T) { testBeside(t, release) })
	}
}

func testBeside(t *testing.T, release string) {
	w := newWorld(t)
	old, p, q := w.veteran(release), w.process(calm), w.process(calm)

	t.Log("it is kept out by a writer, and by readers")
	for _, do := range []way{p.Do, p.RDo} {
		h := w.enter(do, "k")()
		old.send("try").returns(cluster.ErrBusy)
		w.must(h.finish())
	}
	first, second := w.enter(p.RDo, "k")(), w.enter(q.RDo, "k")()
	old.send("do")
	w.awaitStored("v1/queue/", 3)
	lateReader := w.enter(p.RDo, "k")
	w.awaitStored("v1/queue/", 4)
	w.must(second.finish())
	lastReaderIn := w.revision()
	w.must(first.finish())
	token := old.token()
	w.rising(lastReaderIn, token)

	t.Log("it keeps out readers and writers, and is named as the holder")
	w.expect(q.TryDo(bg, "k", w.never), cluster.ErrBusy)
	if holders, err := q.Holders(bg, "k"); err != nil || len(holders) != 1 || holders[0].Reading || holders[0].Label == "" {
		t.Errorf("holders: %+v, %v", holders, err)
	}
	lateWriter := w.enter(q.Do, "k")
	w.awaitStored("v1/queue/", 3)
	stillIn := w.revision()
	old.send("leave").returns(nil)
	reader := lateReader()
	w.must(reader.finish())
	writer := lateWriter()
	w.must(writer.finish())
	w.rising(token, stillIn, reader.hold.Token(), writer.hold.Token())

	t.Log("each wakes the other")
	waiting := w.waiter(bg, p)
	old.send("do").token()
	old.send("notify").token()
	old.send("wait")
	w.must(receive(w, waiting))
	w.must(q.Do(bg, "k", func(ctx context.Context, h *cluster.Hold) error { token = h.Token(); return h.Notify(ctx) }))
	w.rising(token, old.token())
	old.send("leave").returns(nil)

	t.Log("it keeps its place behind an entry that is written again for a new token")
	h := w.hold(p, "k")
	old.send("do")
	w.awaitStored("v1/queue/", 2)
	var tokens []int64
	w.until("the entry is written again", func() bool {
		w.must(p.Do(h.ctx, "k", noting(&tokens)))
		return w.stored("v1/queue/")[0].Version > 1
	})
	stillIn = w.revision()
	w.must(h.finish())
	token = old.token()
	w.rising(append(tokens, token)...)
	w.rising(stillIn, token)
	old.send("leave").returns(nil)

	if release != releases[0] {
		t.Log("its readers share the key with ours")
		old.send("read").token()
		w.must(p.RDo(bg, "k", nothing))
		w.expect(p.TryDo(bg, "k", w.never), cluster.ErrBusy)
		old.send("leave").returns(nil)
	}
	w.expectStored("", 0)
}
