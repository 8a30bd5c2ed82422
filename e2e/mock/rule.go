package mock

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"path"

	"github.com/itchyny/gojq"
)

// Rule is a fault. Where rules overlap, the later one's fields win.
type Rule struct {
	// Calls is a glob over requests, such as "PUT a" or "GET *".
	Calls string

	Store  Filter      // changes what a write stores
	Answer Filter      // changes the answer alone
	Header http.Header // is added to the answer
	Status int         // refuses the request
	Lag    int         // makes so many reads after a write see the world before it
	Hold   bool        // keeps the request waiting until Release
}

// Add puts a rule in force.
func (a *API) Add(rule Rule) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.rules = append(a.rules, rule)
}

// Mend removes every rule.
func (a *API) Mend() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.rules = nil
	a.notify()
}

func (a *API) ruleFor(c *call) Rule {
	merged := Rule{Header: http.Header{}}
	for _, rule := range a.rules {
		if matches, _ := path.Match(rule.Calls, c.String()); !matches {
			continue
		}
		merged.Store = cmp.Or(rule.Store, merged.Store)
		merged.Answer = cmp.Or(rule.Answer, merged.Answer)
		merged.Status = cmp.Or(rule.Status, merged.Status)
		merged.Lag = max(merged.Lag, rule.Lag)
		merged.Hold = merged.Hold || rule.Hold
		maps.Copy(merged.Header, rule.Header)
	}
	return merged
}

// Filter is a jq program from a thing to a thing, or to null for none. It can use $token, the
// caller's credential, and in a write $old, what was stored before.
type Filter string

func (f Filter) apply(thing Thing, token string, old Thing) (Thing, error) {
	if f == "" {
		return thing, nil
	}
	query, err := gojq.Parse(string(f))
	if err != nil {
		return nil, err
	}
	code, err := gojq.Compile(query, gojq.WithVariables([]string{"$token", "$old"}))
	if err != nil {
		return nil, err
	}
	result, _ := code.Run(thing, token, old).Next()
	filtered, isThing := result.(Thing)
	if !isThing && result != nil {
		return nil, fmt.Errorf("filter %q gave %v", f, result)
	}
	return filtered, nil
}
