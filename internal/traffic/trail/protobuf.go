package trail

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/traffic/body"
)

// findAmongProtobufStrings looks for the configured value in a protobuf message, of which only the strings and the entries
// of maps can be read. It draws no conclusion about a number or a bool.
func (s *searchForArgumentInHTTPMessages) findAmongProtobufStrings(message *parsedHTTPMessage) fieldSearchResult {
	if s.value.Type() != cty.String || s.lowerCaseValueText() == "" {
		return fieldSearchResult{}
	}
	leaves := message.root.Leaves()
	if s.isMapEntry {
		entries := slices.DeleteFunc(slices.Clone(leaves), func(leaf *body.Node) bool { return leaf.Name != s.name })
		isAlone := s.census.mapKeys[s.name] == 1
		switch holder := slices.IndexFunc(entries, s.nodeHoldsConfiguredValue); {
		case holder >= 0 && (isAlone || s.distinctive):
			return fieldSearchResult{Same, entries[holder], true}
		case len(entries) > 0 && (!isAlone || slices.ContainsFunc(entries, isFieldValueMaskedInLog)):
			return fieldSearchResult{}
		case len(entries) > 0:
			return s.resultWhenNameMatchesButValueDiffers(entries, message)
		case isUnlikelyToMatchByChance(s.name) && !message.isPartial && !message.mayContainText(strings.ToLower(s.name)):
			return fieldSearchResult{presence: Absent}
		}
	}
	if !s.distinctive {
		return fieldSearchResult{}
	}
	if holder := slices.IndexFunc(leaves, s.nodeHoldsConfiguredValue); holder >= 0 {
		return fieldSearchResult{presence: Same, node: leaves[holder]}
	}
	if message.isPartial || s.isMapEntry || !wouldBeReadableInLoggedProtobuf(s.value.AsString()) || message.mayContainText(s.lowerCaseValueText()) {
		return fieldSearchResult{}
	}
	return fieldSearchResult{presence: Absent}
}

// wouldBeReadableInLoggedProtobuf reports whether a configured string would appear as it is in the log of a protobuf message. A
// string that starts with a digit may travel as a number or a time, and one in base64 as the bytes that it stands for.
func wouldBeReadableInLoggedProtobuf(text string) bool {
	_, notNumber := strconv.Atoi(text[:1])
	_, notBase64 := base64.StdEncoding.DecodeString(text)
	mayBeEncoded := notBase64 == nil && strings.ContainsAny(text, "=+0123456789")
	isOneLineOfASCII := !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	return notNumber != nil && !mayBeEncoded && isOneLineOfASCII && text != "true" && text != "false"
}
