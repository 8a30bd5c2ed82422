package proxy

import (
	"context"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc/stats"

	"github.com/tfwitness/tfwitness/internal/base/peer"
)

// peerListener notes which process opened each connection.
type peerListener struct{ net.Listener }

// peerAddr carries a process id through gRPC, which shows its handlers only a connection's addresses.
type peerAddr struct {
	net.Addr
	pid int
}

type peerConn struct {
	net.Conn
	pid int
}

func (c peerConn) RemoteAddr() net.Addr { return peerAddr{c.LocalAddr(), c.pid} }

func (l peerListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	// Ignore a failure to get the peer's process id. The engine first opens a connection and closes it at once,
	// and macOS cannot name the peer of a closed connection. The id matters only for connections that make a call.
	pid, _ := peer.UnixPID(conn.(*net.UnixConn))
	return peerConn{conn, pid}, nil
}

// connections tracks the engine's gRPC connections, and creates a provider instance for each at its first call. It
// implements stats.Handler.
type connections struct {
	route Router

	mu sync.Mutex
	// served holds the open connections that have been given a provider instance.
	served  map[*connection]bool
	changed *sync.Cond
}

type connection struct {
	instance func() (*instance, error)
	// ended is set once the connection has closed. It is guarded by connections.mu.
	ended bool
}

type connectionKey struct{}

func newConnections(route Router) *connections {
	c := &connections{route: route, served: map[*connection]bool{}}
	c.changed = sync.NewCond(&c.mu)
	return c
}

func instanceOf(ctx context.Context) (*instance, error) {
	return ctx.Value(connectionKey{}).(*connection).instance()
}

func (c *connections) TagConn(ctx context.Context, info *stats.ConnTagInfo) context.Context {
	opened, conn := time.Now(), &connection{}
	conn.instance = sync.OnceValues(func() (*instance, error) {
		pool, err := c.route(info.RemoteAddr.(peerAddr).pid)
		if err != nil {
			return nil, err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if !conn.ended {
			c.served[conn] = true
		}
		return &instance{pool: pool, opened: opened}, nil
	})
	return context.WithValue(ctx, connectionKey{}, conn)
}

func (c *connections) HandleConn(ctx context.Context, event stats.ConnStats) {
	if _, ended := event.(*stats.ConnEnd); !ended {
		return
	}
	conn := ctx.Value(connectionKey{}).(*connection)
	c.mu.Lock()
	defer c.mu.Unlock()
	conn.ended = true
	delete(c.served, conn)
	c.changed.Broadcast()
}

func (c *connections) wait() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.served) > 0 {
		c.changed.Wait()
	}
}

func (*connections) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context { return ctx }
func (*connections) HandleRPC(context.Context, stats.RPCStats)                       {}
