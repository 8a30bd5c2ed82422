// Package relay captures the HTTP requests and responses of a provider that does not log them. It runs a local proxy on
// 127.0.0.1, called the relay, and configures the provider to use the relay as its API endpoint. The relay passes every
// request on to the real API.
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

// Options describes the provider process whose HTTP requests a local proxy is to capture.
type Options struct {
	Profile *profile.LocalHTTPProxySettings
	// Config is the provider's configuration.
	Config cty.Value
	// Dir, Env and PID are the working directory, the environment and the id of the provider's process.
	Dir string
	Env environ.Environ
	PID int
	// Emit is called with each HTTP exchange. It must be safe for concurrent use.
	Emit func(*traffic.HTTPExchange)
}

// Relay is a running local proxy between one provider process and its API.
type Relay struct {
	// Config is the provider's configuration, changed so that the provider sends its API requests to this local proxy.
	Config cty.Value

	options Options
	// endpoint is the URL of the provider's real API. host is the host and port on which this local proxy listens.
	endpoint  *url.URL
	host      string
	server    *http.Server
	transport *http.Transport
	// outward replaces this local proxy's address with the real API's address, in requests to the API. inward does the
	// reverse, for links in the API's responses.
	outward, inward *strings.Replacer
	// serving is read-locked by each request in progress, so that Close can wait for them all.
	serving sync.RWMutex
}

// Start starts a relay, which is a local HTTP proxy, for one provider process. It returns an error if the relay cannot
// reproduce the provider's connection settings exactly, such as its TLS settings.
func Start(options Options) (*Relay, error) {
	s := providerConnectionSettings{options.Profile, options.Config, options.Dir, options.Env}
	r := &Relay{options: options}
	err := s.checkRelaySupportsAllSettings()
	if err != nil {
		return nil, err
	}
	if r.endpoint, err = s.realAPIEndpoint(); err != nil {
		return nil, err
	}
	if r.transport, err = s.httpTransport(); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, errors.New("the relay cannot listen on loopback")
	}
	r.host = listener.Addr().String()
	// Accept connections only from the provider's process. The relay may authenticate to the API with the provider's
	// TLS client certificate, and other local processes must not get that access.
	guarded := peer.FilterConnections(listener, func(conn net.Conn) bool { return peer.ProcessOwnsTCPConnection(options.PID, conn) })
	secure, err := r.setProviderEndpointToRelay(s)
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	if secure != nil {
		guarded = tls.NewListener(guarded, secure)
	}
	r.server = &http.Server{Handler: http.HandlerFunc(r.forwardRequestToAPI), ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = r.server.Serve(guarded) }()
	return r, nil
}

// setProviderEndpointToRelay sets r.Config to the provider's configuration with the relay as its endpoint. It returns
// the TLS settings that the relay must serve with, or nil for plain HTTP.
func (r *Relay) setProviderEndpointToRelay(s providerConnectionSettings) (serverTLS *tls.Config, err error) {
	own := *r.endpoint
	own.Scheme, own.Host = "http", r.host
	arguments := map[string]string{}
	required := []string{s.profile.Endpoint[0]}
	maps.Copy(arguments, s.profile.Set)
	if s.profile.ServeTLS && r.endpoint.Scheme == "https" {
		certificate, authority, err := newSelfSignedCertificate()
		if err != nil {
			return nil, errors.New("the relay cannot make a certificate")
		}
		own.Scheme = "https"
		serverTLS = &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{certificate}}
		arguments[s.profile.CAPEM[0]] = authority
		required = append(required, s.profile.CAPEM[0])
	}
	arguments[s.profile.Endpoint[0]] = own.String()

	ownOrigin := own.Scheme + "://" + r.host
	origin := r.endpoint.Scheme + "://" + r.endpoint.Host
	r.outward = strings.NewReplacer(ownOrigin, origin, r.host, r.endpoint.Host)
	r.inward = strings.NewReplacer(origin+"/", ownOrigin+"/")
	r.Config, err = s.configWithArgumentsReplaced(arguments, required...)
	return serverTLS, err
}

// Close stops the relay. It returns only after every HTTP exchange has been passed to the Emit callback.
func (r *Relay) Close() {
	_ = r.server.Close()
	r.serving.Lock()
	defer r.serving.Unlock()
	r.transport.CloseIdleConnections()
}
