package watch

import (
	"context"
	"net"
	"os"
	"slices"
	"sync"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/provider/process"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/traffic/tap"
	"github.com/tfwitness/tfwitness/internal/watch/proxy"
)

// served is one provider package behind the proxy. It is a proxy.Provider.
type served struct {
	run      *run
	observed *record.Provider
	profile  profile.Provider
	// index is its place among the run's locked providers.
	index  int
	locked install.Locked
	env    []string
	cache  process.SchemaCache
	// cached are the schemas of the package that the lock file names, or nil.
	cached *protocol.Schemas
	// tapped is set when its log is read for exchanges.
	tapped   bool
	switches tap.Switches

	version protocol.Version
	address net.Addr
	server  *proxy.Server
	// forApply starts the process that the apply will need while the engine is still planning.
	forApply    sync.Once
	validations validations

	mu       sync.Mutex
	backends []*backend
	// declined is why the relay stood aside, if it did.
	declined error
}

func (r *run) newServed(index int) *served {
	locked := r.locked[index]
	s := &served{
		run: r, index: index, locked: locked, observed: &record.Provider{Source: locked.Source, Version: locked.Version},
		profile: r.Profiles.Provider(locked.Type()), cache: process.NewSchemaCache(r.Settings.CacheDir),
	}
	if s.tapped = r.wire != nil && s.profile.API; s.tapped {
		s.switches = r.userLog.SwitchOn(s.profile, r.usesType(s.profile.TraceTypes))
	}
	s.env = slices.Concat(os.Environ(), r.userLog.Quiet(), s.switches.Env)
	for _, hash := range locked.Hashes {
		if s.cached = s.cache.Load(hash, s.env); s.cached != nil {
			break
		}
	}
	return s
}

// launch waits until the packages are verified.
func (s *served) launch() (process.Launch, error) {
	packages, err := s.run.checksums.wait(s.run.serving)
	if err != nil {
		return process.Launch{}, err
	}
	return process.Launch{Package: packages[s.index], Dir: s.run.Invocation.Root, Env: s.env}, nil
}

// open starts serving. With the schemas in the cache, the engine need not wait for a process.
func (s *served) open() error {
	listener, err := s.run.gate.Listen()
	if err != nil {
		return err
	}
	s.address = listener.Addr()
	if s.cached != nil {
		s.version, s.observed.Schemas = s.cached.Version, func() (*protocol.Schemas, error) { return s.cached, nil }
		s.server = proxy.Serve(listener, s, nil)
		s.server.StartAhead()
		return nil
	}
	first, err := s.startBackend()
	if err != nil {
		_ = listener.Close()
		return err
	}
	s.version = first.Version
	s.observed.Schemas = sync.OnceValues(func() (schemas *protocol.Schemas, err error) {
		err = parallel.Guard(func() (err error) {
			schemas, err = s.cache.Fetch(context.Background(), first.launch, first.Process)
			return err
		})
		return schemas, err
	})
	go func() { _, _ = s.observed.Schemas() }()
	s.server = proxy.Serve(listener, s, first)
	return nil
}

func (s *served) Version() protocol.Version { return s.version }

func (s *served) Schema() ([]byte, error) {
	schemas, err := s.observed.Schemas()
	if err != nil {
		return nil, err
	}
	return schemas.Raw, nil
}

func (s *served) Start() (proxy.Backend, error) {
	started, err := s.startBackend()
	if err != nil {
		return nil, err
	}
	// Older providers set themselves up in this call, which the engine now makes only to us.
	if schemas, err := s.observed.Schemas(); err != nil || !schemas.CallOptional() {
		if _, err := started.Process.Call(context.Background(), protocol.GetSchema, nil); err != nil {
			started.Stop()
			return nil, err
		}
	}
	return started, nil
}

func (s *served) startBackend() (*backend, error) {
	started, err := startBackend(s)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.backends = append(s.backends, started)
	}
	return started, err
}

func (s *served) close() {
	if s.server != nil {
		s.server.Close()
	}
}

// crashes returns what its processes printed as they panicked, each text once.
func (s *served) crashes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var texts []string
	for _, b := range s.backends {
		if text := b.Crash(); text != "" && b.broke.Load() && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}
