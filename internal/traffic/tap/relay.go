package tap

import (
	"bytes"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/peer"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// RelayOptions describe the one provider process that a relay serves.
type RelayOptions struct {
	Profile *profile.Relay
	// Config is the provider's configuration.
	Config cty.Value
	Dir    string
	Env    environ.Environ
	PID    int
	Emit   func(*traffic.Exchange)
}

// Relay stands on loopback in place of a provider's API, and passes every request on.
type Relay struct {
	// Config is the provider's configuration with the relay as its endpoint.
	Config cty.Value

	options   RelayOptions
	upstream  upstream
	host      string
	server    *http.Server
	transport *http.Transport
	// outward turns the relay's address into the API's, and inward does the reverse in links.
	outward, inward *strings.Replacer
}

// StartRelay declines, with the reason, whenever it could not connect as the provider would.
func StartRelay(options RelayOptions) (*Relay, error) {
	target, err := providerSettings{options.Profile, options.Config, options.Dir, options.Env}.upstream()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, errors.New("the relay cannot listen on loopback")
	}
	r := &Relay{options: options, upstream: target, host: listener.Addr().String()}
	own, origin := "http://"+r.host, target.endpoint.Scheme+"://"+target.endpoint.Host
	r.outward = strings.NewReplacer(own, origin, r.host, target.endpoint.Host)
	r.inward = strings.NewReplacer(origin+"/", own+"/")

	relayed := *target.endpoint
	relayed.Scheme, relayed.Host = "http", r.host
	arguments := options.Config.AsValueMap()
	arguments[options.Profile.Endpoint[0]] = cty.StringVal(relayed.String())
	r.Config = cty.ObjectVal(arguments)

	r.transport = http.DefaultTransport.(*http.Transport).Clone()
	r.transport.TLSClientConfig, r.transport.MaxIdleConnsPerHost = target.tls, r.transport.MaxIdleConns
	r.server = &http.Server{Handler: http.HandlerFunc(r.serve), ErrorLog: log.New(io.Discard, "", 0)}
	// The relay may hold a client certificate, so it must serve nobody else.
	guarded := peer.Filter(listener, func(conn net.Conn) bool { return peer.OwnsTCP(options.PID, conn) })
	go func() { _ = r.server.Serve(guarded) }()
	return r, nil
}

// Close stops the relay.
func (r *Relay) Close() {
	_ = r.server.Close()
	r.transport.CloseIdleConnections()
}

func (r *Relay) serve(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	if bytes.Contains(body, []byte(r.host)) {
		body = []byte(r.outward.Replace(string(body)))
	}
	exchange := &traffic.Exchange{
		Start: time.Now(), Method: request.Method, Target: request.URL.RequestURI(),
		RequestHeader: request.Header, RequestBody: bytes.Clone(body[:min(len(body), MaxBody)]),
	}
	(&httputil.ReverseProxy{
		Transport: r.transport, ErrorLog: r.server.ErrorLog, FlushInterval: -1,
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host, p.Out.Host = r.upstream.endpoint.Scheme, r.upstream.endpoint.Host, ""
			p.Out.URL.RawQuery = p.In.URL.RawQuery
			p.Out.ContentLength, p.Out.TransferEncoding, p.Out.Body = int64(len(body)), nil, nil
			if len(body) > 0 {
				p.Out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
				p.Out.Body, _ = p.Out.GetBody()
			}
			// Left to itself, the transport asks for gzip and undoes it, so that we can read the answer.
			p.Out.Header.Del("Accept-Encoding")
		},
		ModifyResponse: func(response *http.Response) error { return r.observe(exchange, response) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, "the tfwitness relay could not reach the API: "+err.Error(), http.StatusBadGateway)
		},
	}).ServeHTTP(w, request)
}

// observe emits the exchange before the provider has its answer, so that it falls within the RPC.
func (r *Relay) observe(exchange *traffic.Exchange, response *http.Response) error {
	if response.StatusCode == http.StatusSwitchingProtocols {
		return nil
	}
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return err
	}
	exchange.End, exchange.Status, exchange.Header = time.Now(), response.StatusCode, response.Header.Clone()
	exchange.Body = bytes.Clone(body[:min(len(body), MaxBody)])
	r.options.Emit(exchange)

	for name, values := range response.Header {
		for i := range values {
			if r.options.Profile.RewriteLinks || name == "Location" {
				values[i] = r.inward.Replace(values[i])
			}
		}
	}
	if r.options.Profile.RewriteLinks && len(body) > 0 {
		body = []byte(r.inward.Replace(string(body)))
		response.Header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return nil
}
