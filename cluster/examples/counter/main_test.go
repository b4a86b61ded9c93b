package main

import (
	"testing"

	"github.com/go-synchronized/synchronized/cluster/internal/localetcd"
)

func TestOwnEtcd(t *testing.T) {
	if got, err := run(t.Context(), nil, 3, 10); got != 30 || err != nil {
		t.Errorf("count = %d, %v; want 30", got, err)
	}
}

func TestEndpoints(t *testing.T) {
	etcd, err := localetcd.Start(localetcd.Options{Members: 1, NoFsync: true})
	if err != nil {
		t.Fatal(err)
	}
	defer etcd.Close()
	for _, want := range []int{10, 20} {
		if got, err := run(t.Context(), etcd.Endpoints(), 2, 5); got != want || err != nil {
			t.Errorf("count = %d, %v; want %d", got, err, want)
		}
	}

	client, err := localetcd.Dial(etcd.Endpoints())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if _, err := load(t.Context(), client, 9); err != errStale {
		t.Errorf("a load with an old token returned %v", err)
	}
}
