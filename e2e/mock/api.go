// Package mock is the API behind the test providers: a store of JSON objects under /things/NAME.
// It is faithful until a test adds a Rule.
package mock

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"strings"
	"sync"
)

// Thing is a stored object. It is replaced, never changed in place.
type Thing = map[string]any

// Things is everything that the API stores, by name.
type Things = map[string]Thing

// API is an http.Handler.
type API struct {
	token string

	mu       sync.Mutex
	things   Things
	previous Things         // what each thing was before its latest write
	reads    map[string]int // how often each thing was read since
	rules    []Rule
	calls    []string
	held     []string
	changed  chan struct{} // closed and replaced when a request is held or all are released
}

// New returns an empty API. It accepts the token, and "lease:NAME" while a thing of that name exists.
func New(token string) *API {
	return &API{token: token, things: Things{}, previous: Things{}, reads: map[string]int{}, changed: make(chan struct{})}
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	call := &call{
		method: r.Method,
		name:   path.Base(r.URL.Path),
		token:  strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "),
		header: w.Header(),
	}
	if r.Method == http.MethodPut || r.Method == http.MethodPatch {
		if err := json.NewDecoder(r.Body).Decode(&call.sent); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
	}
	a.hold(r.Context(), call)
	status, answer, err := a.handle(call, "http://"+r.Host+r.URL.Path)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // It fails only when the client has gone.
}

type call struct {
	method, name, token string
	sent                Thing
	header              http.Header
}

func (c *call) String() string { return c.method + " " + c.name }

func (a *API) handle(c *call, link string) (status int, answer Thing, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.calls = append(a.calls, c.String())
	rule := a.ruleFor(c)
	maps.Copy(c.header, rule.Header)

	lease, leased := strings.CutPrefix(c.token, "lease:")
	if c.token != a.token && (!leased || a.things[lease] == nil) {
		rule.Status = http.StatusForbidden
	}
	if rule.Status != 0 {
		// A careless API, which repeats what it knows.
		return rule.Status, Thing{"error": "refused for token " + c.token, "stored": a.things[c.name]}, nil
	}

	switch c.method {
	case http.MethodPut, http.MethodPatch:
		if answer, err = a.write(c, rule); err != nil {
			return 0, nil, err
		}
	case http.MethodDelete:
		delete(a.things, c.name)
		answer = Thing{}
	default:
		answer = a.things[c.name]
		a.reads[c.name]++
		if before, written := a.previous[c.name]; written && a.reads[c.name] <= rule.Lag {
			answer = before
		}
	}
	if answer != nil {
		answer = maps.Clone(answer)
		answer["link"] = link
		answer, err = rule.Answer.apply(answer, c.token, nil)
	}
	if answer == nil {
		return http.StatusNotFound, Thing{"error": "no such thing"}, err
	}
	return http.StatusOK, answer, err
}

func (a *API) write(c *call, rule Rule) (Thing, error) {
	old := a.things[c.name]
	thing := Thing{}
	if c.method == http.MethodPatch {
		maps.Copy(thing, old)
	}
	maps.Copy(thing, c.sent)
	thing, err := rule.Store.apply(thing, c.token, old)
	if err != nil {
		return nil, err
	}
	a.previous[c.name], a.things[c.name] = old, thing
	a.reads[c.name] = 0
	return thing, nil
}

// Calls returns the requests, such as "PUT a", that were served since it was last called.
func (a *API) Calls() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	calls := a.calls
	a.calls = nil
	return calls
}

// Snapshot returns what is stored.
func (a *API) Snapshot() Things {
	a.mu.Lock()
	defer a.mu.Unlock()
	return maps.Clone(a.things)
}

// Restore replaces what is stored, and forgets the calls.
func (a *API) Restore(things Things) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.things, a.previous, a.calls = maps.Clone(things), Things{}, nil
}

// hold blocks for as long as a rule says so and the client waits.
func (a *API) hold(ctx context.Context, c *call) {
	a.mu.Lock()
	if a.ruleFor(c).Hold {
		a.held = append(a.held, c.String())
		a.notify()
	}
	a.mu.Unlock()
	_ = a.waitUntil(ctx, func() bool { return !a.ruleFor(c).Hold })
}

// AwaitHeld waits until count requests have been held since the last Release.
func (a *API) AwaitHeld(ctx context.Context, count int) error {
	if err := a.waitUntil(ctx, func() bool { return len(a.held) >= count }); err != nil {
		return fmt.Errorf("fewer than %d requests were held: %w", count, err)
	}
	return nil
}

// Release lets all held requests through, and holds no more.
func (a *API) Release() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for i := range a.rules {
		a.rules[i].Hold = false
	}
	a.held = nil
	a.notify()
}

func (a *API) notify() {
	close(a.changed)
	a.changed = make(chan struct{})
}

func (a *API) waitUntil(ctx context.Context, condition func() bool) error {
	for {
		a.mu.Lock()
		met, changed := condition(), a.changed
		a.mu.Unlock()
		if met {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
