// Package localetcd runs real etcd members inside the process, on loopback, for
// tests, benchmarks and examples.
package localetcd

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
	"google.golang.org/grpc"
)

// Options configures a cluster.
type Options struct {
	Members int
	NoFsync bool // faster, and as good unless the machine crashes

	// AnyPort leaves the ports to the system, so that none can be taken first. It
	// is for a single member that is never restarted or joined.
	AnyPort bool

	Configure func(*embed.Config) // if set, it may change each member's settings
}

// A Cluster is a set of members with their data in a temporary directory.
type Cluster struct {
	opts    Options
	dir     string
	configs []*embed.Config
	members []*embed.Etcd // nil where stopped
}

// Start returns a cluster that has elected its leader. The election timeout is
// half a second, which lets etcd grant a TTL of one.
func Start(opts Options) (_ *Cluster, err error) {
	dir, err := os.MkdirTemp("", "localetcd")
	if err != nil {
		return nil, err
	}
	c := &Cluster{opts: opts, dir: dir}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	urls, err := c.freeURLs(2 * opts.Members)
	if err != nil {
		return nil, err
	}
	for i := range opts.Members {
		c.add(urls[2*i], urls[2*i+1])
	}
	errs := make([]error, opts.Members)
	var starting sync.WaitGroup
	for i, cfg := range c.configs {
		cfg.InitialCluster = c.peers()
		starting.Go(func() { errs[i] = c.StartMember(i) })
	}
	starting.Wait()
	return c, errors.Join(errs...)
}

// add adds the settings of a member that has not started.
func (c *Cluster) add(client, peer url.URL) *embed.Config {
	cfg := embed.NewConfig()
	cfg.Name = fmt.Sprint("member", len(c.configs))
	cfg.Dir = filepath.Join(c.dir, cfg.Name)
	cfg.ListenClientUrls, cfg.AdvertiseClientUrls = []url.URL{client}, []url.URL{client}
	cfg.ListenPeerUrls, cfg.AdvertisePeerUrls = []url.URL{peer}, []url.URL{peer}
	cfg.TickMs, cfg.ElectionMs = 50, 500
	cfg.UnsafeNoFsync = c.opts.NoFsync
	cfg.EnableGRPCGateway = false
	cfg.StrictReconfigCheck = false // or no member may join in the first five seconds
	cfg.BcryptCost = 4              // the least
	cfg.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	if c.opts.Configure != nil {
		c.opts.Configure(cfg)
	}
	c.configs, c.members = append(c.configs, cfg), append(c.members, nil)
	return cfg
}

func (c *Cluster) peers() string {
	var peers []string
	for _, cfg := range c.configs {
		peers = append(peers, cfg.Name+"="+cfg.AdvertisePeerUrls[0].String())
	}
	return strings.Join(peers, ",")
}

// freeURLs picks ports below those that the system hands out by itself, so that
// none is taken while its member restarts.
func (c *Cluster) freeURLs(n int) (urls []url.URL, err error) {
	if c.opts.AnyPort {
		return slices.Repeat([]url.URL{{Scheme: "http", Host: "127.0.0.1:0"}}, n), nil
	}
	for tries := 0; len(urls) < n; tries++ {
		l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 15000+rand.N(15000)))
		if err == nil {
			defer l.Close()
			urls = append(urls, url.URL{Scheme: "http", Host: l.Addr().String()})
		} else if tries > 100 {
			return nil, err
		}
	}
	return urls, nil
}

// StartMember starts a stopped member from its data, and waits until it serves.
func (c *Cluster) StartMember(i int) error {
	member, err := embed.StartEtcd(c.configs[i])
	if err != nil {
		return err
	}
	c.members[i] = member
	select {
	case <-member.Server.ReadyNotify():
		return nil
	case <-time.After(time.Minute):
		return fmt.Errorf("etcd member %d isn't ready after a minute", i)
	}
}

// StopMember stops a member as a crash would: a leader hands nothing over.
func (c *Cluster) StopMember(i int) {
	if member := c.members[i]; member != nil {
		member.Server.HardStop()
		member.Close()
		c.members[i] = nil
	}
}

// Leader returns a member that takes itself for the leader.
func (c *Cluster) Leader() (i int, ok bool) {
	for i, member := range c.members {
		if member != nil && member.Server.Leader() == member.Server.MemberID() {
			return i, true
		}
	}
	return 0, false
}

// Endpoints returns each member's host:port for clients.
func (c *Cluster) Endpoints() []string {
	var endpoints []string
	for i, cfg := range c.configs {
		if c.opts.AnyPort {
			endpoints = append(endpoints, c.members[i].Clients[0].Addr().String())
		} else {
			endpoints = append(endpoints, cfg.ListenClientUrls[0].Host)
		}
	}
	return endpoints
}

// Close stops the members and deletes their data.
func (c *Cluster) Close() {
	var stopping sync.WaitGroup
	for i := range c.members {
		stopping.Go(func() { c.StopMember(i) })
	}
	stopping.Wait()
	os.RemoveAll(c.dir)
}

// Dial returns a client that doesn't log.
func Dial(endpoints []string, opts ...grpc.DialOption) (*clientv3.Client, error) {
	return clientv3.New(clientv3.Config{Endpoints: endpoints, DialOptions: opts, Logger: zap.NewNop()})
}
