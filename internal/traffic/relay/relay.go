// Package relay sees the exchanges of a provider that logs none. It stands on loopback in the place
// of the provider's endpoint, and passes every request on.
package relay

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/peer"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// Options describe the one provider process that a relay serves.
type Options struct {
	Profile *profile.Relay
	// Config is the provider's configuration.
	Config cty.Value
	// Dir and Env are the process's own.
	Dir string
	Env environ.Environ
	PID int
	// Emit gets each exchange. It must be safe for concurrent use.
	Emit func(*traffic.Exchange)
}

// Relay is a running relay.
type Relay struct {
	// Config is the provider's configuration with the relay as its endpoint.
	Config cty.Value

	options Options
	// endpoint is the API's address, and host the relay's.
	endpoint  *url.URL
	host      string
	server    *http.Server
	transport *http.Transport
	// outward turns the relay's address into the API's, and inward does the reverse in links.
	outward, inward *strings.Replacer
	// serving is held for reading by each request, so that Close can wait for them.
	serving sync.RWMutex
}

// Start starts a relay. It returns the reason instead whenever it could not connect as the provider would.
func Start(options Options) (*Relay, error) {
	s := settings{options.Profile, options.Config, options.Dir, options.Env}
	r := &Relay{options: options}
	err := s.checkKnown()
	if err != nil {
		return nil, err
	}
	if r.endpoint, err = s.endpoint(); err != nil {
		return nil, err
	}
	if r.transport, err = s.transport(); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, errors.New("the relay cannot listen on loopback")
	}
	r.host = listener.Addr().String()
	// The relay may hold a client certificate, so it must serve nobody else.
	guarded := peer.Filter(listener, func(conn net.Conn) bool { return peer.OwnsTCP(options.PID, conn) })
	secure, err := r.takeEndpoint(s)
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	if secure != nil {
		guarded = tls.NewListener(guarded, secure)
	}
	r.server = &http.Server{Handler: http.HandlerFunc(r.serve), ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = r.server.Serve(guarded) }()
	return r, nil
}

// takeEndpoint puts the relay's address into Config. It returns the TLS settings to serve with, or
// nil for plain HTTP.
func (r *Relay) takeEndpoint(s settings) (secure *tls.Config, err error) {
	own := *r.endpoint
	own.Scheme, own.Host = "http", r.host
	arguments := map[string]string{}
	required := []string{s.profile.Endpoint[0]}
	maps.Copy(arguments, s.profile.Set)
	if s.profile.ServeTLS && r.endpoint.Scheme == "https" {
		certificate, authority, err := newCertificate()
		if err != nil {
			return nil, errors.New("the relay cannot make a certificate")
		}
		own.Scheme = "https"
		secure = &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{certificate}}
		arguments[s.profile.CAPEM[0]] = authority
		required = append(required, s.profile.CAPEM[0])
	}
	arguments[s.profile.Endpoint[0]] = own.String()

	ownOrigin := own.Scheme + "://" + r.host
	origin := r.endpoint.Scheme + "://" + r.endpoint.Host
	r.outward = strings.NewReplacer(ownOrigin, origin, r.host, r.endpoint.Host)
	r.inward = strings.NewReplacer(origin+"/", ownOrigin+"/")
	r.Config, err = s.withArguments(arguments, required...)
	return secure, err
}

// Close stops the relay. Every exchange has been emitted when it returns.
func (r *Relay) Close() {
	_ = r.server.Close()
	r.serving.Lock()
	defer r.serving.Unlock()
	r.transport.CloseIdleConnections()
}
