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
	// clearLead is used when an HTTP request matches the resources of two provider calls. If one call's match score is
	// more than clearLead times the other's, the request is attributed to the higher-scoring call alone.
	clearLead = 2
)

// callToHTTPExchangeMatchScore says how well the values of one call's resource match the strings in an HTTP exchange.
type callToHTTPExchangeMatchScore struct {
	call *record.Call
	// matched maps each of the resource's strings that was found in the HTTP exchange to a weight. The weight is higher
	// for a string in the URL path than for one in a body.
	matched map[string]int
	// hits counts the resource's configured values that were found in the HTTP exchange. misses counts the configured
	// values that were not found.
	hits, misses int
	hasID        bool
}

// bestMatchingCalls returns the provider calls whose resources' values best match the strings in an HTTP exchange. A
// call is left out only if another call matches clearly better.
func (m *ExchangeToCallMatcher) bestMatchingCalls(calls []*record.Call, exchangeStrings *stringsInHTTPExchanges) []*record.Call {
	scores := make([]callToHTTPExchangeMatchScore, len(calls))
	for i, call := range calls {
		scores[i] = scoreCallAgainstExchange(call, m.resourceIdentifiersOfCall(call), exchangeStrings)
	}
	var best []*record.Call
	for _, score := range scores {
		if !slices.ContainsFunc(scores, func(rival callToHTTPExchangeMatchScore) bool {
			return rival.isClearlyBetterThan(score, exchangeStrings.writes)
		}) {
			best = append(best, score.call)
		}
	}
	return best
}

func scoreCallAgainstExchange(call *record.Call, ids *resourceIdentifiers, exchangeStrings *stringsInHTTPExchanges) callToHTTPExchangeMatchScore {
	score := callToHTTPExchangeMatchScore{call: call, matched: map[string]int{}, hasID: ids.id != "" && exchangeStrings.scoreResourceIdentifier(ids.id) > 0}
	for identifier, configured := range ids.all {
		weight := exchangeStrings.scoreResourceIdentifier(identifier)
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

// isClearlyBetterThan reports whether this score's provider call matches the HTTP exchange clearly better than the
// other score's call. A small lead is not enough, because reporting the wrong resource is worse than reporting
// no resource.
func (s callToHTTPExchangeMatchScore) isClearlyBetterThan(other callToHTTPExchangeMatchScore, isWriteRequest bool) bool {
	onlyOurs := sumWeightsOfUnsharedIdentifiers(s.matched, other.matched)
	onlyTheirs := sumWeightsOfUnsharedIdentifiers(other.matched, s.matched)
	if onlyOurs+onlyTheirs == 0 {
		// The two resources that are being compared have the same strings in the HTTP exchange, so break the tie. The
		// resource of s wins if the exchange is a write request that contains all of its configured values, and lacks
		// both the id and some configured values of the other resource. The other resource then probably matches only
		// because its configuration refers to the first one.
		allOursSent := s.hits > 0 && s.misses == 0
		return isWriteRequest && allOursSent && other.misses > 0 && !other.hasID
	}
	leadsClearly := onlyOurs > clearLead*onlyTheirs
	rivalIsWeak := onlyOurs >= onlyTheirs && !other.isUnlikelyToBeCoincidence()
	return s.isUnlikelyToBeCoincidence() && (leadsClearly || rivalIsWeak)
}

// isUnlikelyToBeCoincidence reports whether the resource shares enough values with the HTTP exchange that a coincidence
// is unlikely.
func (s callToHTTPExchangeMatchScore) isUnlikelyToBeCoincidence() bool {
	halfOfConfigFound := s.hits > 0 && s.hits >= s.misses
	return s.hasID || halfOfConfigFound || len(s.matched) >= minSharedStrings
}

// sumWeightsOfUnsharedIdentifiers measures the evidence that an HTTP request is for one resource and not for another.
// weights and otherWeights hold, for each of the two resources, the ids and names that were found in the request, each
// with a weight. The result is the total weight of the strings that only the first resource has. A string such as "pki"
// is left out if the other resource has it as a path segment, as in "pki/roles/web".
func sumWeightsOfUnsharedIdentifiers(weights, otherWeights map[string]int) int {
	var paths []string
	for identifier := range otherWeights {
		if strings.Contains(identifier, "/") {
			paths = append(paths, "/"+identifier+"/")
		}
	}
	sum := 0
	for identifier, weight := range weights {
		isSegment := slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(path, "/"+identifier+"/") })
		if otherWeights[identifier] == 0 && !isSegment {
			sum += weight
		}
	}
	return sum
}
