package cluster

import (
	"context"
	"fmt"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// A Holder is a process that holds a key.
type Holder struct {
	Label   string           // its [Options].Label
	Reading bool             // the hold is shared
	Lease   clientv3.LeaseID // revoking it frees all of the process's keys
}

// Holders returns the processes that hold key, this one included, longest first:
// one writer, any number of readers, or none. It leaves out those that wait.
//
// The answer was true at some moment during the call, and is for telling people.
// A process that has died is listed until its lease expires.
func (l *Locks) Holders(ctx context.Context, key string) ([]Holder, error) {
	if ctx == nil {
		return nil, errNilContext
	}
	if err := checkKey(key); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if l.isClosed() {
		return nil, errClosed
	}
	limit := 4 * l.patience()
	own, cancel := context.WithTimeout(clientv3.WithRequireLeader(l.client.Ctx()), limit)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	q, err := l.readQueue(own, key, true)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case l.isClosed():
		return nil, errClosed
	case own.Err() != nil:
		return nil, fmt.Errorf("%w: no answer from %v in %v: %v", ErrUnreachable, l.client.Endpoints(), limit, err)
	default:
		return nil, err
	}
	var holders []Holder
	for _, kv := range q.holders() {
		// A process has two reading entries if a writer between them gave up.
		if h := (Holder{string(kv.Value), !q.writes(kv), clientv3.LeaseID(kv.Lease)}); !slices.Contains(holders, h) {
			holders = append(holders, h)
		}
	}
	return holders, nil
}
