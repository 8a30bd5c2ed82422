package proxy

import (
	"net"
	"sync"

	"github.com/tfwitness/tfwitness/internal/base/peer"
)

// Gate admits one process to all of a run's sockets: our engine. A nested engine inherits the
// sockets' addresses, and would damage its own state with our versions of the providers.
type Gate struct {
	started chan struct{}
	child   int

	mu      sync.Mutex
	engine  int
	refused bool
}

// NewGate returns a gate that holds every connection until Open.
func NewGate() *Gate { return &Gate{started: make(chan struct{})} }

// Open names the process that we started. The engine is that or, under a version manager, a
// descendant. It is always the first to connect, as it needs schemas before it runs anything.
func (g *Gate) Open(child int) {
	g.child = child
	close(g.started)
}

// Outcome reports whether the engine ever connected, and whether another process tried to.
func (g *Gate) Outcome() (connected, refused bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.engine != 0, g.refused
}

func (g *Gate) admits(conn net.Conn) bool {
	<-g.started
	pid, err := peer.UnixPID(conn.(*net.UnixConn))
	g.mu.Lock()
	defer g.mu.Unlock()
	if err == nil && g.engine == 0 && peer.DescendsFrom(pid, g.child) {
		g.engine = pid
	}
	admitted := err == nil && pid == g.engine && pid != 0
	g.refused = g.refused || !admitted
	return admitted
}

// Listen opens a socket behind the gate.
func (g *Gate) Listen() (net.Listener, error) {
	listener, err := net.Listen("unix", peer.NewSocketName())
	if err != nil {
		return nil, err
	}
	return peer.Filter(listener, g.admits), nil
}
