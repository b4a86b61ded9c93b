package cluster

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
)

const (
	defaultPrefix = "synchronized"
	maxKeyLen     = 1024 // bytes, of a key, a prefix and a label
)

// A layout names the keys in etcd under one prefix. They are a stored format:
// processes that name them differently don't exclude each other.
//
//	PREFIX/layout                      absent while version 1 is in force
//	PREFIX/v1/queue/KEY/LEASE-SERIAL   an entry
//	PREFIX/v1/read/KEY/LEASE-SERIAL    a mark: the entry of that name is a reader's
//	PREFIX/v1/wait/KEY/LEASE-SERIAL    a waiter
type layout struct{ prefix string }

func newLayout(prefix string) (layout, error) {
	trimmed := strings.TrimRight(prefix, "/")
	switch {
	case prefix == "":
		return layout{defaultPrefix}, nil
	case len(prefix) > maxKeyLen:
		return layout{}, fmt.Errorf("cluster: Prefix is %d bytes long; the limit is %d", len(prefix), maxKeyLen)
	case trimmed != strings.TrimSpace(trimmed):
		return layout{}, fmt.Errorf("cluster: Prefix %q starts or ends with white space, so it would not exclude processes that have none", prefix)
	}
	return layout{trimmed}, nil
}

// sentinel returns the key that a later layout puts to shut this one out.
func (y layout) sentinel() string { return y.prefix + "/layout" }

func (y layout) all() string    { return y.prefix + "/v1/" }
func (y layout) queues() string { return y.all() + "queue/" }
func (y layout) marks() string  { return y.all() + "read/" }

func (y layout) queue(key string) string   { return y.queues() + escape(key) + "/" }
func (y layout) waitSet(key string) string { return y.all() + "wait/" + escape(key) + "/" }

func (y layout) markOf(entry string) string { return y.marks() + entry[len(y.queues()):] }
func (y layout) entryOf(mark string) string { return y.queues() + mark[len(y.marks()):] }

// nameIn returns the name of an entry or a waiter in dir.
func nameIn(dir string, id clientv3.LeaseID, serial uint64) string {
	return fmt.Sprintf("%s%016x-%016x", dir, uint64(id), serial)
}

// escape writes every byte but RFC 3986's unreserved ones as %XX.
func escape(key string) string {
	return strings.ReplaceAll(url.QueryEscape(key), "+", "%20")
}

func checkKey(key string) error {
	switch {
	case key == "":
		return errors.New("cluster: empty key")
	case len(key) > maxKeyLen:
		return fmt.Errorf("cluster: the key is too long: %d bytes, and the limit is %d; lock by a hash of it", len(key), maxKeyLen)
	}
	return nil
}
