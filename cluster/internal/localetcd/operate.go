package localetcd

import (
	"context"
	"errors"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.uber.org/zap"
	"google.golang.org/grpc"
)

// This file has what an operator does to a cluster.

// AddLearner starts a new member that has no vote, and returns its index.
func (c *Cluster) AddLearner(admin *clientv3.Client) (int, error) {
	urls, err := c.freeURLs(2)
	if err != nil {
		return 0, err
	}
	if _, err := admin.MemberAddAsLearner(admin.Ctx(), []string{urls[1].String()}); err != nil {
		return 0, err
	}
	i, cfg := len(c.configs), c.add(urls[0], urls[1])
	cfg.InitialCluster, cfg.ClusterState = c.peers(), embed.ClusterStateFlagExisting
	return i, c.StartMember(i)
}

// ID returns a running member's ID.
func (c *Cluster) ID(i int) uint64 { return uint64(c.members[i].Server.MemberID()) }

// DirectClient returns a client that calls a running member with no connection.
func (c *Cluster) DirectClient(i int) *clientv3.Client { return v3client.New(c.members[i].Server) }

// Alarm raises or clears an alarm.
func Alarm(admin *clientv3.Client, action pb.AlarmRequest_AlarmAction, alarm pb.AlarmType) error {
	const member = 1 // any alarm holds for all
	_, err := clientv3.RetryMaintenanceClient(admin, admin.ActiveConnection()).Alarm(admin.Ctx(),
		&pb.AlarmRequest{Action: action, MemberID: member, Alarm: alarm})
	return err
}

// Password is that of the users that AddUsers makes.
const Password = "password"

// AddUsers adds the user "root", and "app", who may use the keys under prefix.
// It leaves authentication off.
func AddUsers(admin *clientv3.Client, prefix string) (errs error) {
	ctx := context.Background()
	step := func(_ any, err error) { errs = errors.Join(errs, err) }
	for _, name := range []string{"root", "app"} {
		step(admin.UserAdd(ctx, name, Password))
		step(admin.RoleAdd(ctx, name))
		step(admin.UserGrantRole(ctx, name, name))
	}
	step(admin.RoleGrantPermission(ctx, "app", prefix, clientv3.GetPrefixRangeEnd(prefix), clientv3.PermissionType(clientv3.PermReadWrite)))
	return errs
}

// DialAs is Dial for a client that logs in as user, if any, whenever etcd asks.
func DialAs(user string, endpoints []string, opts ...grpc.DialOption) (*clientv3.Client, error) {
	cfg := clientv3.Config{Endpoints: endpoints, DialOptions: opts, Logger: zap.NewNop()}
	if user != "" {
		cfg.Username, cfg.Password = user, Password
	}
	return clientv3.New(cfg)
}
