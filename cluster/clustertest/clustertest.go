// Package clustertest runs a real etcd inside a test's process, on loopback, for
// tests of code that uses package cluster. Only a program that imports this package
// builds etcd's server.
package clustertest

import (
	"testing"

	"github.com/go-synchronized/synchronized/cluster/internal/localetcd"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// Start starts an empty etcd of one member, and returns a client of it. It fails
// the test if it can't. When the test ends, the client is closed, the server is
// stopped and its data is deleted.
//
// Each call has a server of its own, so tests may run in parallel. To play several
// processes, make several Locks from the client, or give its Endpoints to others.
func Start(t testing.TB) *clientv3.Client {
	t.Helper()
	etcd, err := localetcd.Start(localetcd.Options{Members: 1, NoFsync: true, AnyPort: true})
	if err != nil {
		t.Fatalf("clustertest: starting etcd: %v", err)
	}
	t.Cleanup(etcd.Close)
	client, err := localetcd.Dial(etcd.Endpoints())
	if err != nil {
		t.Fatalf("clustertest: connecting to etcd: %v", err)
	}
	t.Cleanup(func() { _ = client.Close() }) // the test may have closed it
	return client
}
