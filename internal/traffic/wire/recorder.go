package wire

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// Exchanges hold secrets, so they are kept only in memory, and within these bounds.
const (
	writeBudget   = 32 << 20
	readBudget    = 16 << 20
	warningBudget = 16 << 20
	// exchangeOverhead is roughly what an exchange takes beyond its bodies.
	exchangeOverhead = 512
	maxHeadersLearnt = 1000
)

// Warning is one warning of an API. Its text may quote secrets.
type Warning struct {
	Text     string
	Exchange *traffic.Exchange
}

// Recorder keeps the exchanges of a run. It is safe for concurrent use.
type Recorder struct {
	profiles *profile.Set
	secrets  *redact.Secrets
	added    atomic.Int64
	// full is set once there were more warnings than can be kept.
	full atomic.Bool

	mu            sync.Mutex
	rules         map[*record.Provider][]profile.Warning
	writes, reads window
	warnings      []Warning
	warningBytes  int
	repeated      map[repeatedRead]bool
}

type repeatedRead struct {
	instance     *record.Instance
	target, text string
}

// window holds the latest exchanges that fit a budget.
type window struct {
	exchanges []*traffic.Exchange
	bytes     int
	// lostUntil is the end of the latest exchange that was dropped.
	lostUntil time.Time
}

func size(e *traffic.Exchange) int {
	return len(e.Target) + len(e.RequestBody) + len(e.Body) + exchangeOverhead
}

func (w *window) add(e *traffic.Exchange, budget int) {
	w.exchanges, w.bytes = append(w.exchanges, e), w.bytes+size(e)
	for w.bytes > budget {
		oldest := w.exchanges[0]
		w.exchanges[0] = nil
		w.exchanges, w.bytes, w.lostUntil = w.exchanges[1:], w.bytes-size(oldest), oldest.End
	}
}

// NewRecorder returns a recorder that adds the credentials in headers to secrets.
func NewRecorder(profiles *profile.Set, secrets *redact.Secrets) *Recorder {
	return &Recorder{profiles: profiles, secrets: secrets, rules: map[*record.Provider][]profile.Warning{}, repeated: map[repeatedRead]bool{}}
}

// Add takes an exchange whose Instance is set.
func (r *Recorder) Add(e *traffic.Exchange) {
	warnings := Warnings(r.rulesFor(e.Instance.Provider), e)
	if r.full.Load() {
		warnings = nil
	}
	// Some providers sign each request anew, so the credentials cannot all be kept.
	if r.added.Add(1) <= maxHeadersLearnt || len(warnings) > 0 {
		r.secrets.AddHeader(e.RequestHeader)
	}
	if len(warnings) > 0 {
		r.addNamedSecrets(e)
	}
	e.RequestHeader, e.Header = nil, nil

	r.mu.Lock()
	defer r.mu.Unlock()
	if e.Writes() {
		r.writes.add(e, writeBudget)
	} else {
		r.reads.add(e, readBudget)
	}
	for _, text := range warnings {
		// A provider that waits for something reads it, and is warned, over and over.
		if key := (repeatedRead{e.Instance, e.Target, text}); e.Method != "" && !e.Writes() {
			if r.repeated[key] {
				continue
			}
			r.repeated[key] = true
		}
		if r.warningBytes += size(e) + len(text); r.warningBytes > warningBudget {
			r.full.Store(true)
			return
		}
		r.warnings = append(r.warnings, Warning{text, e})
	}
}

// addNamedSecrets learns what a warning might quote from its own exchange, such as an issued token.
func (r *Recorder) addNamedSecrets(e *traffic.Exchange) {
	r.secrets.AddHeader(e.Header)
	for _, body := range [][]byte{e.RequestBody, e.Body} {
		for part := range parseBody(body).all() {
			if part.isLeaf && redact.LooksSecret(part.name) && strings.ContainsAny(part.text, "0123456789") && len(part.text) >= minCredential {
				r.secrets.Add(part.text)
			}
		}
	}
}

// minCredential keeps settings such as token_ttl from being taken for credentials.
const minCredential = 12

func (r *Recorder) rulesFor(provider *record.Provider) []profile.Warning {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, known := r.rules[provider]; !known {
		r.rules[provider] = r.profiles.Warnings(provider.Type())
	}
	return r.rules[provider]
}

// Saw reports whether any exchange of a provider was seen.
func (r *Recorder) Saw(provider *record.Provider) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, seen := r.rules[provider]
	return seen
}

// Swallowed returns the warnings that are not among the diagnostics that providers showed, and
// whether there were more than could be kept.
func (r *Recorder) Swallowed(shown []string) (warnings []Warning, overflowed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	flatten := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	said := flatten(strings.Join(shown, "\x00"))
	return slices.DeleteFunc(slices.Clone(r.warnings), func(w Warning) bool {
		return strings.Contains(said, flatten(w.Text))
	}), r.full.Load()
}
