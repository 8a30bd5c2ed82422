// Package recorder keeps the exchanges of a run, and the API warnings in them. They hold secrets,
// so they stay in memory, within a budget.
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
	// exchangeOverhead is roughly what an exchange takes beyond its bodies.
	exchangeOverhead = 1024
	// maxHeadersLearnt is how many requests' credentials are kept. Some providers sign each request anew.
	maxHeadersLearnt = 1000
)

// Recorder keeps the exchanges of a run. It is safe for concurrent use.
type Recorder struct {
	profiles *profile.Set
	secrets  *redact.Secrets
	added    atomic.Int64
	// overflowed is set once there were more warnings than can be kept.
	overflowed atomic.Bool

	mu    sync.Mutex
	rules map[*record.Provider][]profile.Warning
	// answered holds the providers of which a response was seen. Only a response can hold a warning.
	answered      map[*record.Provider]bool
	writes, reads window
	warnings      []warning.Warning
	warningBytes  int
	warnedReads   map[warnedRead]bool
}

// warnedRead is a read that drew a warning. A provider that waits for something repeats it many times.
type warnedRead struct {
	instance     *record.Instance
	target, text string
}

// New returns a recorder that adds the credentials in exchanges to secrets.
func New(profiles *profile.Set, secrets *redact.Secrets) *Recorder {
	return &Recorder{
		profiles:    profiles,
		secrets:     secrets,
		rules:       map[*record.Provider][]profile.Warning{},
		answered:    map[*record.Provider]bool{},
		warnedReads: map[warnedRead]bool{},
	}
}

// Add takes over an exchange whose Instance is set.
func (r *Recorder) Add(e *traffic.Exchange) {
	texts := warning.Find(r.rulesFor(e.Instance.Provider), e)
	if r.overflowed.Load() {
		texts = nil
	}
	defer r.added.Add(1)
	if r.added.Load() < maxHeadersLearnt {
		r.secrets.AddHeader(e.Request.Header)
	}
	if len(texts) > 0 {
		warning.LearnSecrets(e, r.secrets)
	}
	e.Request.Header, e.Response.Header = valueHeaders(e.Request.Header), valueHeaders(e.Response.Header)

	r.mu.Lock()
	defer r.mu.Unlock()
	if e.Status != 0 || e.Printed {
		r.answered[e.Instance.Provider] = true
	}
	if e.Writes() {
		r.writes.add(e, writeBudget)
	} else {
		r.reads.add(e, readBudget)
	}
	for _, text := range texts {
		r.addWarning(e, text)
	}
}

func (r *Recorder) addWarning(e *traffic.Exchange, text string) {
	if key := (warnedRead{e.Instance, e.Target, text}); e.Method != "" && !e.Writes() {
		if r.warnedReads[key] {
			return
		}
		r.warnedReads[key] = true
	}
	r.warningBytes += size(e) + len(text)
	if r.warningBytes > warningBudget {
		r.overflowed.Store(true)
		return
	}
	r.warnings = append(r.warnings, warning.Warning{Text: text, Exchange: e})
}

// valueHeaders returns the headers in which an API can carry an argument, as object stores do.
func valueHeaders(header http.Header) http.Header {
	kept := http.Header{}
	for name, values := range header {
		carriesValue := strings.HasPrefix(name, "X-") || strings.HasPrefix(name, "Content-") || name == "Cache-Control"
		if carriesValue && !redact.LooksSecret(name) {
			kept[name] = values
		}
	}
	return kept
}

func (r *Recorder) rulesFor(provider *record.Provider) []profile.Warning {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, known := r.rules[provider]; !known {
		r.rules[provider] = r.profiles.Warnings(provider.Type())
	}
	return r.rules[provider]
}

// Count returns how many exchanges have been added so far.
func (r *Recorder) Count() int64 { return r.added.Load() }

// Saw reports whether a provider's API warnings were watched: a response to it was seen, or its
// profile says that it prints them.
func (r *Recorder) Saw(provider *record.Provider) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.answered[provider] || r.profiles.Provider(provider.Type()).PrintsWarnings
}

// Warnings returns the API warnings so far, and whether there were more than could be kept.
func (r *Recorder) Warnings() (warnings []warning.Warning, overflowed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.warnings), r.overflowed.Load()
}

// Capture returns the exchanges that are still kept.
func (r *Recorder) Capture() traffic.Capture {
	r.mu.Lock()
	defer r.mu.Unlock()
	return traffic.Capture{Exchanges: slices.Concat(r.writes.exchanges, r.reads.exchanges), WritesSince: r.writes.droppedUntil, ReadsSince: r.reads.droppedUntil}
}

// window holds the latest exchanges that fit a budget.
type window struct {
	exchanges []*traffic.Exchange
	bytes     int
	// droppedUntil is the latest end of an exchange that was dropped.
	droppedUntil time.Time
}

func (w *window) add(e *traffic.Exchange, budget int) {
	w.exchanges = append(w.exchanges, e)
	w.bytes = w.bytes + size(e)
	for w.bytes > budget {
		oldest := w.exchanges[0]
		w.exchanges[0] = nil
		w.exchanges = w.exchanges[1:]
		w.bytes = w.bytes - size(oldest)
		if oldest.End.After(w.droppedUntil) {
			w.droppedUntil = oldest.End
		}
	}
}

func size(e *traffic.Exchange) int {
	return len(e.Target) + len(e.Request.Body) + len(e.Response.Body) + exchangeOverhead
}
