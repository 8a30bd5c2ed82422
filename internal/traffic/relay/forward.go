package relay

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"strconv"
	"time"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// forwardRequestToAPI passes one request on to the API, and its response back.
func (r *Relay) forwardRequestToAPI(w http.ResponseWriter, request *http.Request) {
	// Hold the lock that makes Close wait for this request, unless it upgrades the connection, as to a WebSocket.
	// Close cannot end such a connection, and would wait for ever.
	if request.Header.Get("Upgrade") == "" {
		r.serving.RLock()
		defer r.serving.RUnlock()
	}
	body, err := io.ReadAll(request.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	if bytes.Contains(body, []byte(r.host)) {
		body = []byte(r.outward.Replace(string(body)))
	}
	exchange := &traffic.Exchange{Start: time.Now(), Method: request.Method, Target: request.URL.RequestURI(), Request: traffic.NewMessage(request.Header.Clone(), body)}
	(&httputil.ReverseProxy{
		Transport: r.transport, ErrorLog: r.server.ErrorLog, FlushInterval: -1,
		Rewrite:        func(p *httputil.ProxyRequest) { r.pointRequestAtAPI(p, body) },
		ModifyResponse: func(response *http.Response) error { return r.recordResponse(exchange, response) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			// Record the request although it failed. The API may have received it, so no finding may claim that
			// the value was never sent.
			exchange.End = time.Now()
			r.options.Emit(exchange)
			http.Error(w, "the tfwitness relay could not reach the API: "+err.Error(), http.StatusBadGateway)
		},
	}).ServeHTTP(w, request)
}

func (r *Relay) pointRequestAtAPI(p *httputil.ProxyRequest, body []byte) {
	p.Out.URL.Scheme, p.Out.URL.Host, p.Out.Host = r.endpoint.Scheme, r.endpoint.Host, ""
	p.Out.URL.RawQuery = p.In.URL.RawQuery
	p.Out.ContentLength = int64(len(body))
	p.Out.TransferEncoding = nil
	p.Out.Body = nil
	if len(body) > 0 {
		p.Out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		p.Out.Body, _ = p.Out.GetBody()
	}
	// Without this header, Go's transport asks for gzip and decompresses the response itself, so that we can read
	// it.
	p.Out.Header.Del("Accept-Encoding")
}

// recordResponse arranges for the exchange to be emitted once its response has ended. The response may be a
// stream, so it flows on to the provider meanwhile. Only if its links must be rewritten is it read whole first.
func (r *Relay) recordResponse(exchange *traffic.Exchange, response *http.Response) error {
	if response.StatusCode == http.StatusSwitchingProtocols {
		return nil
	}
	// Take the end time now. The provider has not had the response yet, so the time is certain to fall within the
	// engine's call.
	exchange.End = time.Now()
	header := response.Header.Clone()
	emit := func(body []byte, complete bool) {
		exchange.Status = response.StatusCode
		exchange.Response = traffic.NewMessage(header, body)
		exchange.Response.Partial = exchange.Response.Partial || !complete
		r.options.Emit(exchange)
	}
	for name, values := range response.Header {
		for i := range values {
			if r.options.Profile.RewriteLinks || name == "Location" {
				values[i] = r.inward.Replace(values[i])
			}
		}
	}
	if !r.options.Profile.RewriteLinks {
		response.Body = &bodyCapturingReader{ReadCloser: response.Body, request: response.Request.Context(), done: emit}
		return nil
	}

	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return err
	}
	emit(body, true)
	if len(body) > 0 {
		body = []byte(r.inward.Replace(string(body)))
		response.Header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return nil
}

// bodyCapturingReader keeps a copy of the start of a response body as it is read. When it is closed, it passes the copy
// to done.
type bodyCapturingReader struct {
	io.ReadCloser
	request  context.Context
	done     func(body []byte, complete bool)
	copied   []byte
	complete bool
}

func (c *bodyCapturingReader) Read(buffer []byte) (int, error) {
	n, err := c.ReadCloser.Read(buffer)
	if len(c.copied) <= traffic.MaxBody {
		c.copied = append(c.copied, buffer[:n]...)
	}
	// EOF does not prove that the body is complete if the request was cancelled, because the API may then end its
	// stream cleanly.
	c.complete = errors.Is(err, io.EOF) && c.request.Err() == nil
	return n, err
}

func (c *bodyCapturingReader) Close() error {
	if done := c.done; done != nil {
		c.done = nil
		done(c.copied, c.complete)
	}
	return c.ReadCloser.Close()
}
