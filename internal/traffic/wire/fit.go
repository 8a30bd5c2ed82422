package wire

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/traffic"
)

// A path names the resource, whereas a body also holds defaults and references to others.
const (
	weightInPath = 3
	weightInBody = 1
)

// fit is how well one call's marks fit an exchange.
type fit struct {
	call *record.Call
	// matched holds the weight of each mark that the exchange has.
	matched map[string]int
	// hits and misses count the values of the configuration.
	hits, misses int
	hasID        bool
}

func (a *Attributor) narrow(e *traffic.Exchange, weigh func(mark string) int, calls []*record.Call) []*record.Call {
	fits := make([]fit, len(calls))
	for i, call := range calls {
		m := a.marksOf(call)
		fits[i] = fit{call: call, matched: map[string]int{}, hasID: m.id != "" && weigh(m.id) > 0}
		for mark, configured := range m.all {
			switch weight := weigh(mark); {
			case weight > 0 && configured:
				fits[i].matched[mark], fits[i].hits = weight, fits[i].hits+1
			case weight > 0:
				fits[i].matched[mark] = weight
			case configured:
				fits[i].misses++
			}
		}
	}
	var owners []*record.Call
	for _, candidate := range fits {
		if !slices.ContainsFunc(fits, func(rival fit) bool { return rival.beats(candidate, e) }) {
			owners = append(owners, candidate.call)
		}
	}
	return owners
}

// beats demands clear evidence, because a wrong resource is worse than none.
func (f fit) beats(other fit, e *traffic.Exchange) bool {
	onlyOurs, onlyTheirs := weightNotIn(f.matched, other.matched), weightNotIn(other.matched, f.matched)
	if onlyOurs+onlyTheirs == 0 {
		// A resource that merely refers to ours has its own name too, which the request lacks.
		return e.Writes() && f.hits > 0 && f.misses == 0 && other.misses > 0 && !other.hasID
	}
	return f.convinces() && (onlyOurs > 2*onlyTheirs || onlyOurs >= onlyTheirs && !other.convinces())
}

// convinces is false for a stray word or two in common.
func (f fit) convinces() bool {
	return f.hasID || f.hits > 0 && f.hits >= f.misses || len(f.matched) >= 3
}

// weightNotIn takes a path to account for its own segments: "pki/roles/web" for "pki".
func weightNotIn(these, those map[string]int) int {
	var paths []string
	for mark := range those {
		if strings.Contains(mark, "/") {
			paths = append(paths, "/"+mark+"/")
		}
	}
	sum := 0
	for mark, weight := range these {
		if those[mark] == 0 && !slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(path, "/"+mark+"/") }) {
			sum += weight
		}
	}
	return sum
}

// contents returns how much it means that an exchange holds a string: as segments of its path, as
// a whole value, or as the end of a link, which is how an operation names its target.
func contents(e *traffic.Exchange, answer []byte) func(mark string) int {
	path, query, _ := strings.Cut(e.Target, "?")
	if plain, err := url.PathUnescape(path); err == nil {
		path = plain
	}
	path = strings.ToLower(path) + "/"
	sets := []map[string]bool{parseBody([]byte(query)).texts(), parseBody(e.RequestBody).texts(), parseBody(answer).texts()}
	var links []string
	for text := range sets[len(sets)-1] {
		if strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://") {
			links = append(links, text)
		}
	}
	return func(mark string) int {
		switch segments := "/" + strings.Trim(mark, "/"); {
		case strings.Contains(path, segments+"/"):
			return weightInPath
		case slices.ContainsFunc(sets, func(set map[string]bool) bool { return set[mark] }),
			slices.ContainsFunc(links, func(link string) bool { return strings.HasSuffix(link, segments) }):
			return weightInBody
		default:
			return 0
		}
	}
}
