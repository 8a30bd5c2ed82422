package match

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/provider/record"
)

const (
	// One or two shared strings, such as a region or a tag, are common between unrelated resources.
	minSharedStrings = 3
	// clearLead is how many times a rival's evidence a call must exceed, if the rival is convincing too.
	clearLead = 2
)

// matchScore is how well one call's identifiers fit what an exchange holds.
type matchScore struct {
	call *record.Call
	// matched holds the weight of each identifier that the exchange has.
	matched map[string]int
	// hits and misses count the values of the configuration.
	hits, misses int
	hasID        bool
}

// bestMatches returns the calls that no other call beats.
func (m *Matcher) bestMatches(calls []*record.Call, c *contents) []*record.Call {
	scores := make([]matchScore, len(calls))
	for i, call := range calls {
		scores[i] = scoreOf(call, m.identifiersOf(call), c)
	}
	var best []*record.Call
	for _, score := range scores {
		if !slices.ContainsFunc(scores, func(rival matchScore) bool { return rival.beats(score, c.writes) }) {
			best = append(best, score.call)
		}
	}
	return best
}

func scoreOf(call *record.Call, ids *identifiers, c *contents) matchScore {
	score := matchScore{call: call, matched: map[string]int{}, hasID: ids.id != "" && c.weightOf(ids.id) > 0}
	for identifier, configured := range ids.all {
		weight := c.weightOf(identifier)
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

// beats reports whether the evidence clearly favours this call, since a wrong resource is worse than none.
func (s matchScore) beats(other matchScore, isWrite bool) bool {
	onlyOurs := weightNotIn(s.matched, other.matched)
	onlyTheirs := weightNotIn(other.matched, s.matched)
	if onlyOurs+onlyTheirs == 0 {
		// A resource that merely refers to ours has its own name too, which the request lacks.
		allOursSent := s.hits > 0 && s.misses == 0
		return isWrite && allOursSent && other.misses > 0 && !other.hasID
	}
	leadsClearly := onlyOurs > clearLead*onlyTheirs
	rivalIsWeak := onlyOurs >= onlyTheirs && !other.isConvincing()
	return s.isConvincing() && (leadsClearly || rivalIsWeak)
}

// isConvincing reports whether the call has more in common with the exchange than chance would give.
func (s matchScore) isConvincing() bool {
	halfOfConfigFound := s.hits > 0 && s.hits >= s.misses
	return s.hasID || halfOfConfigFound || len(s.matched) >= minSharedStrings
}

// weightNotIn sums the weights of the identifiers that only the first set has. A path in the second
// set stands for its own segments too: "pki/roles/web" for "pki".
func weightNotIn(these, those map[string]int) int {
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
