package clustertest_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-synchronized/synchronized/cluster"
	"github.com/go-synchronized/synchronized/cluster/clustertest"
	clientv3 "go.etcd.io/etcd/client/v3"
)

func TestEachServerIsItsOwnAndGoesWithTheTest(t *testing.T) {
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	var client *clientv3.Client
	t.Run("inner", func(t *testing.T) {
		open := func(client *clientv3.Client) *cluster.Locks {
			locks, err := cluster.New(client, cluster.Options{})
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() {
				if err := locks.Close(); err != nil {
					t.Error(err)
				}
			})
			return locks
		}
		client = clustertest.Start(t)
		if endpoints := client.Endpoints(); !strings.HasPrefix(endpoints[0], "127.0.0.1:") {
			t.Errorf("etcd is at %v", endpoints)
		}
		h, err := open(client).Acquire(t.Context(), "k")
		if err != nil {
			t.Fatal(err)
		}
		defer h.Release()
		for client, want := range map[*clientv3.Client]error{client: cluster.ErrBusy, clustertest.Start(t): nil} {
			if err := open(client).TryDo(t.Context(), "k", func(context.Context, *cluster.Hold) error { return nil }); err != want {
				t.Errorf("got %v, want %v", err, want)
			}
		}
	})
	if left, err := os.ReadDir(tmp); len(left) > 0 || err != nil || client.Ctx().Err() == nil {
		t.Errorf("left behind: %v, %v; the client's context: %v", left, err, client.Ctx().Err())
	}
}

func TestOnlyThisPackageBuildsTheServer(t *testing.T) {
	for pkg, want := range map[string]bool{".": true, "..": false} {
		deps, err := exec.Command("go", "list", "-deps", pkg).Output()
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Contains(string(deps), "go.etcd.io/etcd/server/"); got != want {
			t.Errorf("package %q builds the server: %v", pkg, got)
		}
	}
}
