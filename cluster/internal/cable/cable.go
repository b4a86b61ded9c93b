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
	conns  []net.Conn
}

// Cut holds back all traffic until Mend.
func (c *Cable) Cut() {
	c.mu.Lock()
	defer c.mu.Unlock()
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

func (c *Cable) await() {
	c.mu.Lock()
	mended := c.mended
	c.mu.Unlock()
	if mended != nil {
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
		return conn{inner, c}, nil
	})
}

type conn struct {
	net.Conn
	cable *Cable
}

func (c conn) Read(p []byte) (int, error) {
	defer c.cable.await()
	return c.Conn.Read(p)
}

func (c conn) Write(p []byte) (int, error) {
	c.cable.await()
	return c.Conn.Write(p)
}
