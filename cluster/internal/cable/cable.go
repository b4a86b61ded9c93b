// Package cable is a network connection to etcd that a test can cut.
package cable

import (
	"context"
	"net"
	"sync"

	"google.golang.org/grpc"
)

// A Cable carries a client's connections. While it is cut they stay open, but no
// byte moves either way, as in a network partition. The zero value is whole.
type Cable struct {
	mu     sync.Mutex
	mended chan struct{} // nil while whole
	only   string        // if not empty, the one address that is cut off
	conns  []net.Conn
}

// Cut holds back all traffic until Mend.
func (c *Cable) Cut() { c.CutOff("") }

// CutOff is Cut for the traffic with one host:port, which then looks like a frozen server.
func (c *Cable) CutOff(addr string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.only = addr
	if c.mended == nil {
		c.mended = make(chan struct{})
	}
}

// Mend delivers what was held back.
func (c *Cable) Mend() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.mended != nil {
		close(c.mended)
		c.mended = nil
	}
}

// Reset closes the connections made so far.
func (c *Cable) Reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		conn.Close()
	}
	c.conns = nil
}

func (c *Cable) await(addr string) {
	c.mu.Lock()
	mended, only := c.mended, c.only
	c.mu.Unlock()
	if mended != nil && (only == "" || only == addr) {
		<-mended
	}
}

// Dialer makes a gRPC client connect through c. Mend c before closing it.
func (c *Cable) Dialer() grpc.DialOption {
	return grpc.WithContextDialer(func(ctx context.Context, addr string) (net.Conn, error) {
		inner, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err != nil {
			return nil, err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.conns = append(c.conns, inner)
		return conn{inner, c, addr}, nil
	})
}

type conn struct {
	net.Conn
	cable *Cable
	addr  string
}

func (c conn) Read(p []byte) (int, error) {
	defer c.cable.await(c.addr)
	return c.Conn.Read(p)
}

func (c conn) Write(p []byte) (int, error) {
	c.cable.await(c.addr)
	return c.Conn.Write(p)
}
