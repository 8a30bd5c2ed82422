package proxy

import (
	"context"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc/stats"

	"github.com/tfwitness/tfwitness/internal/base/peer"
)

// listenerWithPeerPID is a Unix socket listener that attaches the id of the connecting process to each connection that
// it accepts.
type listenerWithPeerPID struct{ net.Listener }

// addrWithPeerPID is a network address that also holds the id of the process that connected. It is the way to pass that
// id to gRPC handlers, which can see a connection's addresses but not the connection itself.
type addrWithPeerPID struct {
	net.Addr
	pid int
}

type connWithPeerPID struct {
	net.Conn
	pid int
}

func (c connWithPeerPID) RemoteAddr() net.Addr { return addrWithPeerPID{c.LocalAddr(), c.pid} }

func (l listenerWithPeerPID) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	// Ignore a failure to get the peer's process id. Terraform first opens a connection and closes it at once, and
	// macOS cannot name the peer of a closed connection. The id matters only for connections that make a call.
	pid, _ := peer.UnixSocketPeerPID(conn.(*net.UnixConn))
	return connWithPeerPID{conn, pid}, nil
}

// terraformConnectionTracker tracks Terraform's open gRPC connections. Terraform treats each connection as a separate
// running provider, so the tracker creates a providerInstance for a connection when its first call arrives. The tracker
// implements gRPC's stats.Handler.
type terraformConnectionTracker struct {
	route ProcessPoolLookupFunc

	mu sync.Mutex
	// served is the set of open connections on which Terraform has made a call, and for which a providerInstance has
	// therefore been created.
	served  map[*terraformConnection]bool
	changed *sync.Cond
}

type terraformConnection struct {
	instance func() (*providerInstance, error)
	// ended is set once the connection has closed. It is guarded by terraformConnectionTracker.mu.
	ended bool
}

type connectionContextKey struct{}

func newTerraformConnectionTracker(poolForPID ProcessPoolLookupFunc) *terraformConnectionTracker {
	c := &terraformConnectionTracker{route: poolForPID, served: map[*terraformConnection]bool{}}
	c.changed = sync.NewCond(&c.mu)
	return c
}

func providerInstanceFromContext(ctx context.Context) (*providerInstance, error) {
	return ctx.Value(connectionContextKey{}).(*terraformConnection).instance()
}

func (c *terraformConnectionTracker) TagConn(ctx context.Context, info *stats.ConnTagInfo) context.Context {
	opened, conn := time.Now(), &terraformConnection{}
	conn.instance = sync.OnceValues(func() (*providerInstance, error) {
		pool, err := c.route(info.RemoteAddr.(addrWithPeerPID).pid)
		if err != nil {
			return nil, err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if !conn.ended {
			c.served[conn] = true
		}
		return &providerInstance{pool: pool, opened: opened}, nil
	})
	return context.WithValue(ctx, connectionContextKey{}, conn)
}

func (c *terraformConnectionTracker) HandleConn(ctx context.Context, event stats.ConnStats) {
	if _, ended := event.(*stats.ConnEnd); !ended {
		return
	}
	conn := ctx.Value(connectionContextKey{}).(*terraformConnection)
	c.mu.Lock()
	defer c.mu.Unlock()
	conn.ended = true
	delete(c.served, conn)
	c.changed.Broadcast()
}

func (c *terraformConnectionTracker) waitUntilAllClosed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.served) > 0 {
		c.changed.Wait()
	}
}

func (*terraformConnectionTracker) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context {
	return ctx
}
func (*terraformConnectionTracker) HandleRPC(context.Context, stats.RPCStats) {}
