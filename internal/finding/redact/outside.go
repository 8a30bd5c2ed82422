package redact

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// AddGiven adds a value that a variable was given from outside the source, as by a variable file. The
// credentials in it become secrets. Its other strings are kept out of reports, unless isInSource says
// that the source has the same text.
func (s *Secrets) AddGiven(variable string, value cty.Value, isInSource func(text string) bool) {
	s.AddCredentials(value, variable)
	for _, leaf := range openedLeaves(value) {
		text := strings.TrimSpace(compare.Text(leaf))
		if leaf.Type() != cty.String || len(text) < minWord || isInSource(text) {
			continue
		}
		s.mu.Lock()
		s.outside.addWhole(text)
		s.mu.Unlock()
	}
}

// withoutOutsideValues puts Hidden in the place of each string that AddGiven keeps out of reports.
func (s *Secrets) withoutOutsideValues(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	found := slices.DeleteFunc(s.outside.findIn(text, false), func(at span) bool { return !at.isWordOf(text) })
	return mask(text, found, Hidden)
}
