package cluster_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized/cluster"
	"github.com/go-synchronized/synchronized/cluster/internal/localetcd"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/proxy/grpcproxy"
	"google.golang.org/grpc"
)

// versions answers the question for an endpoint's version.
type versions struct {
	clientv3.Maintenance
	of func(ctx context.Context, endpoint string) (string, error)
}

func (v versions) Status(ctx context.Context, endpoint string) (*clientv3.StatusResponse, error) {
	version, err := v.of(ctx, endpoint)
	return &clientv3.StatusResponse{Version: version}, err
}

func TestOldServerIsRefused(t *testing.T) {
	w := newWorld(t)
	for version, fit := range map[string]bool{
		"3.3.99": false, "3.4.30": false, "3.4.31": true, "3.5.0": false, "3.5.9": false, "3.5.12": false, "3.5.13": true,
		"3.5.100": true, "3.6.0-rc.1": true, "3.10.0": true, "4.0.0": true, "": false, "unknown\n": false,
	} {
		p := w.process(calm)
		p.client.Maintenance = versions{of: func(context.Context, string) (string, error) { return version, nil }}
		if err := p.Do(bg, "k", nothing); fit {
			w.must(err)
		} else {
			w.outcome(err, false)
			w.says(err, "3.5.13 or later, or 3.4.31")
		}
	}

	// etcd 3.6.0 tells its version to root alone.
	p := w.process(calm)
	p.client.Maintenance = versions{of: func(context.Context, string) (string, error) { return "", rpctypes.ErrPermissionDenied }}
	w.must(p.Do(bg, "k", nothing))
}

func TestOldMemberThatAnswersLateEndsTheLease(t *testing.T) {
	w := newWorld(t)
	w.endpoints = []string{endpoints[0], strings.Replace(endpoints[0], "127.0.0.1", "[::ffff:127.0.0.1]", 1)}
	p, up := w.process(calm), make(chan bool)
	p.client.Maintenance = versions{of: func(_ context.Context, endpoint string) (string, error) {
		if endpoint == w.endpoints[0] {
			return "3.5.13", nil
		}
		<-up
		return "3.5.12", nil
	}}
	h := w.hold(p, "k")
	close(up)
	receive(w, h.ctx.Done())
	err := h.finish()
	w.expect(err, cluster.ErrLost)
	w.says(err, `is etcd "3.5.12"`)
}

func TestRenewalCountsOnlyForItsTTL(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	h := w.hold(p, "k")
	p.renewalTTL.Store(1)
	_ = p.Renew() // On a slow machine, the second is up by the time that this returns.
	p.cable.Cut()
	receive(w, h.ctx.Done())
	w.expect(h.finish(), cluster.ErrLost)
}

// proxy starts etcd's gRPC proxy in front of w's etcd, as "etcd grpc-proxy start" does,
// and returns a world whose processes use it.
func (w world) proxy() world {
	client, err := localetcd.Dial(w.endpoints,
		grpc.WithUnaryInterceptor(grpcproxy.AuthUnaryClientInterceptor), grpc.WithStreamInterceptor(grpcproxy.AuthStreamClientInterceptor))
	w.must(err)
	server := grpc.NewServer()
	kv, _ := grpcproxy.NewKvProxy(client)
	leases, _ := grpcproxy.NewLeaseProxy(client.Ctx(), client)
	pb.RegisterKVServer(server, kv)
	pb.RegisterLeaseServer(server, leases)
	pb.RegisterAuthServer(server, grpcproxy.NewAuthProxy(client))
	pb.RegisterMaintenanceServer(server, grpcproxy.NewMaintenanceProxy(client))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	go func() { _ = server.Serve(listener) }()
	w.Cleanup(func() { server.Stop(); client.Close() })
	w.endpoints = []string{listener.Addr().String()}
	return w
}

func TestProxyIsRefusedOnlyWithAuthentication(t *testing.T) {
	w, _ := ownWorld(t, nil)
	p := w.proxy().process(calm)
	w.must(errors.Join(p.Do(bg, "k", nothing), p.Close()))

	w.step(w.admin.AuthEnable(bg))
	p = w.proxy().process(brief)
	p.SetGrace(0)
	err := p.Do(bg, "k", w.never)
	w.outcome(err, false, cluster.ErrUnreachable)
	w.says(err, "gRPC proxy")

	// A caller that can't wait for the check learns what the last one found.
	ctx, cancel := context.WithCancel(bg)
	hasty := p.start(ctx, "k", w.never)
	w.until("it has a lease to check", func() bool { return p.calls("LeaseGrant") > 1 })
	cancel()
	w.says(receive(w, hasty), "gRPC proxy")
}

// This is the proxy's answer in the end: the time that the lease has left.
func TestRenewalThatRenewsNothingIsRefused(t *testing.T) {
	w, _ := ownWorld(t, nil)
	p := w.process(calm)
	p.renewalTTL.Store(int64(calm/time.Second) - 6)
	w.says(p.Do(bg, "k", w.never), "gRPC proxy")
}
