// Package recorder keeps the HTTP exchanges of a run, and the API warnings in them. They may hold secrets, so they
// are never written to disk. When a memory limit is reached, the oldest are dropped.
package recorder

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/traffic/warning"
)

const (
	writeBudget   = 32 << 20
	readBudget    = 16 << 20
	warningBudget = 16 << 20
	// exchangeOverhead is roughly how many bytes of memory an HTTP exchange takes beyond its URL and bodies.
	exchangeOverhead = 1024
	// maxHeadersLearnt limits how many HTTP requests have their headers searched for credentials, which tfwitness then
	// masks in its output. Only the first requests of a run are searched, because some providers put a new signature in
	// every request, and the list of credentials would grow without end.
	maxHeadersLearnt = 1000
)

// HTTPExchangeRecorder keeps the HTTP exchanges of a run. It is safe for concurrent use.
type HTTPExchangeRecorder struct {
	profiles *profile.ProviderProfileCatalog
	secrets  *redact.Secrets
	added    atomic.Int64
	// overflowed is set once the API warnings have exceeded their memory limit. Later ones are dropped.
	overflowed atomic.Bool

	mu sync.Mutex
	// answered has an entry for each provider of which an HTTP request or response was seen. The entry is true if a
	// response was seen. Otherwise the provider's API may have sent warnings that tfwitness could not see.
	answered      map[*record.Provider]bool
	writes, reads recentExchanges
	warnings      []warning.Warning
	warningBytes  int
	warnedReads   map[warningDeduplicationKey]bool
}

// warningDeduplicationKey identifies an API warning together with the read request that received it. It is used to
// record the warning only once, although a provider that polls repeats the same request many times.
type warningDeduplicationKey struct {
	instance     *record.ProviderProcess
	target, text string
}

// New returns an empty HTTPExchangeRecorder. The recorder adds the credentials that it sees in HTTP exchanges to
// secrets, so that they can be masked in the output.
func New(profiles *profile.ProviderProfileCatalog, secrets *redact.Secrets) *HTTPExchangeRecorder {
	return &HTTPExchangeRecorder{
		profiles: profiles,
		secrets:  secrets,

		answered:    map[*record.Provider]bool{},
		warnedReads: map[warningDeduplicationKey]bool{},
	}
}

// Add records an HTTP exchange and any API warnings in it. e.Instance must be set. Add stores e itself and not a copy,
// and deletes most of the HTTP headers from e.
func (r *HTTPExchangeRecorder) Add(e *traffic.HTTPExchange) {
	texts := warning.FindInHTTPResponse(r.profiles.WarningRulesFor(e.Instance.Provider.Type()), e)
	if r.overflowed.Load() {
		texts = nil
	}
	defer r.added.Add(1)
	if r.added.Load() < maxHeadersLearnt {
		r.secrets.AddFromHTTPHeaders(e.Request.Header)
	}
	if len(texts) > 0 {
		warning.RegisterSecretsInExchange(e, r.secrets)
	}
	e.Request.Header, e.Response.Header = headersThatMayHoldResourceArguments(e.Request.Header), headersThatMayHoldResourceArguments(e.Response.Header)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.answered[e.Instance.Provider] = r.answered[e.Instance.Provider] || e.Status != 0 || e.Printed
	if e.IsWriteRequest() {
		r.writes.add(e, writeBudget)
	} else {
		r.reads.add(e, readBudget)
	}
	for _, text := range texts {
		r.addWarning(e, text)
	}
}

func (r *HTTPExchangeRecorder) addWarning(e *traffic.HTTPExchange, text string) {
	if key := (warningDeduplicationKey{e.Instance, e.Target, text}); e.Method != "" && !e.IsWriteRequest() {
		if r.warnedReads[key] {
			return
		}
		r.warnedReads[key] = true
	}
	r.warningBytes += estimatedBytesInMemory(e) + len(text)
	if r.warningBytes > warningBudget {
		r.overflowed.Store(true)
		return
	}
	r.warnings = append(r.warnings, warning.Warning{Text: text, Exchange: e})
}

// headersThatMayHoldResourceArguments returns only the HTTP headers that may carry a resource's argument, as X-Amz-Acl
// does. Headers with credentials are dropped.
func headersThatMayHoldResourceArguments(header http.Header) http.Header {
	kept := http.Header{}
	for name, values := range header {
		carriesValue := strings.HasPrefix(name, "X-") || strings.HasPrefix(name, "Content-") || name == "Cache-Control"
		if carriesValue && !redact.NameLooksSecret(name) {
			kept[name] = values
		}
	}
	return kept
}

// ExchangeCount returns how many HTTP exchanges have been added so far.
func (r *HTTPExchangeRecorder) ExchangeCount() int64 { return r.added.Load() }

// HasExchangesOfProvider reports whether any HTTP request or response of a provider was seen.
func (r *HTTPExchangeRecorder) HasExchangesOfProvider(provider *record.Provider) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, isSeen := r.answered[provider]
	return isSeen
}

// CanObserveAPIWarningsOfProvider reports whether tfwitness would have noticed any warnings from a provider's API. That
// is so if tfwitness saw at least one of the provider's HTTP responses, or if the provider is known to print its API's
// warnings to stderr.
func (r *HTTPExchangeRecorder) CanObserveAPIWarningsOfProvider(provider *record.Provider) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.answered[provider] || r.profiles.ProviderProfile(provider.Type()).PrintsWarnings
}

// Warnings returns the API warnings so far, and whether there were more than could be kept.
func (r *HTTPExchangeRecorder) Warnings() (warnings []warning.Warning, overflowed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.warnings), r.overflowed.Load()
}

// CapturedExchanges returns the HTTP exchanges that have not been dropped to save memory.
func (r *HTTPExchangeRecorder) CapturedExchanges() traffic.CapturedHTTPExchanges {
	r.mu.Lock()
	defer r.mu.Unlock()
	return traffic.CapturedHTTPExchanges{
		Exchanges:   slices.Concat(r.writes.exchanges, r.reads.exchanges),
		WritesSince: r.writes.droppedUntil,
		ReadsSince:  r.reads.droppedUntil,
	}
}

// recentExchanges holds the most recent HTTP exchanges that fit into a memory limit.
type recentExchanges struct {
	exchanges []*traffic.HTTPExchange
	bytes     int
	// droppedUntil is the end time of the latest HTTP exchange that was dropped to save memory. Every exchange that
	// ended after this time is still stored.
	droppedUntil time.Time
}

func (w *recentExchanges) add(e *traffic.HTTPExchange, maxBytes int) {
	w.exchanges = append(w.exchanges, e)
	w.bytes += estimatedBytesInMemory(e)
	for w.bytes > maxBytes {
		oldest := w.exchanges[0]
		w.exchanges[0] = nil
		w.exchanges = w.exchanges[1:]
		w.bytes -= estimatedBytesInMemory(oldest)
		if oldest.End.After(w.droppedUntil) {
			w.droppedUntil = oldest.End
		}
	}
}

func estimatedBytesInMemory(e *traffic.HTTPExchange) int {
	return len(e.Target) + len(e.Request.Body) + len(e.Response.Body) + exchangeOverhead
}
