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
	// Hold a read lock, so that Relay.Close waits for this request to finish. Skip the lock for a request that upgrades
	// the connection, such as to a WebSocket. Relay.Close cannot end an upgraded connection, and would wait for ever.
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
	exchange := &traffic.HTTPExchange{
		Start:   time.Now(),
		Method:  request.Method,
		Target:  request.URL.RequestURI(),
		Request: traffic.NewHTTPMessage(request.Header.Clone(), body),
	}
	(&httputil.ReverseProxy{
		Transport: r.transport, ErrorLog: r.server.ErrorLog, FlushInterval: -1,
		Rewrite:        func(p *httputil.ProxyRequest) { r.rewriteRequestForRealAPI(p, body) },
		ModifyResponse: func(response *http.Response) error { return r.recordResponse(exchange, response) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			// Record the request although it failed. The API may have received it anyway, so tfwitness must not later
			// report that the provider never sent the values in it.
			exchange.End = time.Now()
			r.options.Emit(exchange)
			http.Error(w, "the tfwitness relay could not reach the API: "+err.Error(), http.StatusBadGateway)
		},
	}).ServeHTTP(w, request)
}

func (r *Relay) rewriteRequestForRealAPI(p *httputil.ProxyRequest, body []byte) {
	p.Out.URL.Scheme, p.Out.URL.Host, p.Out.Host = r.endpoint.Scheme, r.endpoint.Host, ""
	p.Out.URL.RawQuery = p.In.URL.RawQuery
	p.Out.ContentLength = int64(len(body))
	p.Out.TransferEncoding = nil
	p.Out.Body = nil
	if len(body) > 0 {
		p.Out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		p.Out.Body, _ = p.Out.GetBody()
	}
	// Remove the provider's Accept-Encoding header. Go's transport then asks for gzip itself and decompresses the
	// response, so that the recorded body is readable.
	p.Out.Header.Del("Accept-Encoding")
}

// recordResponse arranges for the HTTP exchange to be passed to the Emit callback when the response body ends. Normally
// the body is streamed to the provider while it is being copied. If the API's address must be replaced in links in the
// body, the whole body is read first.
func (r *Relay) recordResponse(exchange *traffic.HTTPExchange, response *http.Response) error {
	if response.StatusCode == http.StatusSwitchingProtocols {
		return nil
	}
	// Record the end time now, before the provider receives the response. The provider is still handling Terraform's
	// gRPC call at this point, so the HTTP exchange can later be matched to that call by its time.
	exchange.End = time.Now()
	header := response.Header.Clone()
	emit := func(body []byte, complete bool) {
		exchange.Status = response.StatusCode
		exchange.Response = traffic.NewHTTPMessage(header, body)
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

// bodyCapturingReader wraps an HTTP response body, and keeps a copy of the first bytes that are read from it. When the
// reader is closed, it passes that copy to the callback in its field `done`.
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
	// The response body counts as complete only if it ended with io.EOF and the request was not cancelled. After a
	// cancellation, the API may end the body early, which also gives io.EOF.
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
