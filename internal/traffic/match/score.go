package match

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/provider/record"
)

const (
	// minSharedStrings is how many strings a resource must share with a request to be a convincing match. One or
	// two, such as a region or a tag, are often shared by chance.
	minSharedStrings = 3
	// clearLead is the factor by which one call's evidence must exceed another's, when both match a request
	// convincingly.
	clearLead = 2
)

// callMatchScore says how well the values of one call's resource match the strings in an HTTP exchange.
type callMatchScore struct {
	call *record.Call
	// matched holds the resource's strings that were found in the exchange, each with its weight.
	matched map[string]int
	// hits counts the configured values that were found in the exchange, and misses those that were not.
	hits, misses int
	hasID        bool
}

// bestMatchingCalls returns the calls whose resources best match the strings of an exchange. It drops a call only if
// another is clearly better.
func (m *Matcher) bestMatchingCalls(calls []*record.Call, c *stringsInHTTPExchanges) []*record.Call {
	scores := make([]callMatchScore, len(calls))
	for i, call := range calls {
		scores[i] = scoreCallAgainstExchange(call, m.identifiersOf(call), c)
	}
	var best []*record.Call
	for _, score := range scores {
		if !slices.ContainsFunc(scores, func(rival callMatchScore) bool { return rival.beats(score, c.writes) }) {
			best = append(best, score.call)
		}
	}
	return best
}

func scoreCallAgainstExchange(call *record.Call, ids *resourceIdentifiers, c *stringsInHTTPExchanges) callMatchScore {
	score := callMatchScore{call: call, matched: map[string]int{}, hasID: ids.id != "" && c.matchWeightOfIdentifier(ids.id) > 0}
	for identifier, configured := range ids.all {
		weight := c.matchWeightOfIdentifier(identifier)
		if weight > 0 {
			score.matched[identifier] = weight
		}
		if configured && weight > 0 {
			score.hits++
		} else if configured {
			score.misses++
		}
	}
	return score
}

// beats reports whether this call matches the exchange clearly better than the other. The lead must be clear,
// because naming the wrong resource is worse than naming none.
func (s callMatchScore) beats(other callMatchScore, isWrite bool) bool {
	onlyOurs := weightOfIdentifiersOnlyInFirst(s.matched, other.matched)
	onlyTheirs := weightOfIdentifiersOnlyInFirst(other.matched, s.matched)
	if onlyOurs+onlyTheirs == 0 {
		// Both match the same strings. This call still wins a write that holds all of its configured values, if
		// the other has some that are missing: that resource probably only refers to this one.
		allOursSent := s.hits > 0 && s.misses == 0
		return isWrite && allOursSent && other.misses > 0 && !other.hasID
	}
	leadsClearly := onlyOurs > clearLead*onlyTheirs
	rivalIsWeak := onlyOurs >= onlyTheirs && !other.isBetterThanChance()
	return s.isBetterThanChance() && (leadsClearly || rivalIsWeak)
}

// isBetterThanChance reports whether the call has more in common with the exchange than chance would give.
func (s callMatchScore) isBetterThanChance() bool {
	halfOfConfigFound := s.hits > 0 && s.hits >= s.misses
	return s.hasID || halfOfConfigFound || len(s.matched) >= minSharedStrings
}

// weightOfIdentifiersOnlyInFirst sums the weights of the identifiers that are in these but not in those. An identifier
// also counts as being in those if it is a segment of a path there, as "pki" is of "pki/roles/web".
func weightOfIdentifiersOnlyInFirst(these, those map[string]int) int {
	var paths []string
	for identifier := range those {
		if strings.Contains(identifier, "/") {
			paths = append(paths, "/"+identifier+"/")
		}
	}
	sum := 0
	for identifier, weight := range these {
		isSegment := slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(path, "/"+identifier+"/") })
		if those[identifier] == 0 && !isSegment {
			sum += weight
		}
	}
	return sum
}
