package redact

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// AddExternallySetVariableValue records the value that a variable got from outside the .tf files, such as from a
// .tfvars file. Strings in the value that look like credentials are masked in all output. The other strings are masked
// only in report files, and only if isInSource reports that they do not appear in the .tf files.
func (s *Secrets) AddExternallySetVariableValue(variable string, value cty.Value, isInSource func(text string) bool) {
	s.AddCredentialsFoundInValue(value, variable)
	for _, leaf := range leafValuesDecodingJSONAndYAML(value) {
		text := strings.TrimSpace(compare.PrimitiveAsString(leaf))
		if leaf.Type() != cty.String || len(text) < minWord || isInSource(text) {
			continue
		}
		s.mu.Lock()
		s.outside.addWholeSecret(text)
		s.mu.Unlock()
	}
}

// maskExternallySetVariableValues replaces with "(not shown)" each variable value in the text that was set outside the
// Terraform source code, such as in a .tfvars file.
func (s *Secrets) maskExternallySetVariableValues(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	found := slices.DeleteFunc(s.outside.findPlainOrEncodedSecrets(text, false), func(at byteRange) bool { return !at.isWholeWordIn(text) })
	return maskRanges(text, found, Hidden)
}
