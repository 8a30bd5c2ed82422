package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// loggedProviderInconsistency is one item of the list that Terraform logs after "Provider produced an unexpected new
// value" or "produced an invalid plan", such as ".size: was X, but now Y".
type loggedProviderInconsistency struct {
	// path is the path of the attribute whose value is inconsistent, without the leading dot. It is empty if the
	// inconsistency is about the whole resource.
	path    string
	message string
}

func parseLoggedInconsistencies(text string) []loggedProviderInconsistency {
	var problems []loggedProviderInconsistency
	for line := range strings.Lines(text) {
		item := listItemTextWithoutBullet(line)
		if rest, ok := strings.CutPrefix(item, "."); ok {
			path, message, _ := cutOutsideQuotes(rest, ": ")
			problems = append(problems, loggedProviderInconsistency{path: path, message: message})
		} else if strings.HasPrefix(strings.ToLower(item[:min(len(item), len("root "))]), "root ") {
			problems = append(problems, loggedProviderInconsistency{message: item})
		}
	}
	return problems
}

// listItemTextWithoutBullet returns the text of a list item without its bullet, or "" if the line is not a list item.
// It accepts several bullet characters, because copying and pasting a log may change them. It also accepts a bullet in
// the middle of the line, as in "PREFIX - .size: ...", because a CI system may add a prefix.
func listItemTextWithoutBullet(line string) string {
	line = strings.TrimSpace(line)
	for _, bullet := range []string{"-", "*", "•", "–"} {
		if item, ok := strings.CutPrefix(line, bullet+" "); ok {
			return strings.TrimSpace(item)
		}
	}
	if at := strings.Index(line, " - ."); at >= 0 {
		return line[at+len(" - "):]
	}
	return ""
}

// parsePlannedAndAppliedValues returns the two values of a message of the form "was X, but now Y".
func (p loggedProviderInconsistency) parsePlannedAndAppliedValues() (was, now cty.Value, ok bool) {
	rest, ok := strings.CutPrefix(p.message, "was ")
	if !ok {
		return was, now, false
	}
	before, after, ok := cutOutsideQuotes(rest, ", but now ")
	return parseGoSyntaxCtyValue(before), parseGoSyntaxCtyValue(after), ok && !isLoggedValueTruncated(after)
}

func isLoggedValueTruncated(value string) bool {
	whole := []string{"null", "unknown", "absent", "present", ")", "cty.True", "cty.False", "ObjectVal", "TupleVal", "DynamicVal"}
	return !slices.ContainsFunc(whole, func(ending string) bool { return strings.HasSuffix(value, ending) })
}

// scanTwoIntegersFromMessage extracts two numbers, such as an old and a new block count, from the logged message.
// scanfFormat is the expected form of the message, with %d in place of each number.
func (p loggedProviderInconsistency) scanTwoIntegersFromMessage(scanfFormat string) (first, second int, ok bool) {
	if start, _, _ := strings.Cut(scanfFormat, "%"); !strings.HasPrefix(p.message, start) {
		return 0, 0, false
	}
	_, err := fmt.Sscanf(p.message, scanfFormat, &first, &second)
	return first, second, err == nil
}

// parseIndexOrMapKeyInMessage extracts the map key or list index that stands between two given phrases in the message.
// For `element "a" has vanished` it returns `["a"]`, and for `element 0 has vanished` it returns `[0]`.
func (p loggedProviderInconsistency) parseIndexOrMapKeyInMessage(textBefore, textAfter string) (string, bool) {
	rest, starts := strings.CutPrefix(p.message, textBefore)
	key, ends := strings.CutSuffix(rest, textAfter)
	if _, err := strconv.Atoi(key); err != nil && !strings.HasPrefix(key, `"`) {
		return "", false
	}
	return "[" + key + "]", starts && ends
}

// isAboutValueDefaultedByProvider reports whether the logged message says that the provider planned a value for an
// argument that the configuration does not set.
func (p loggedProviderInconsistency) isAboutValueDefaultedByProvider() bool {
	_, configured, counted := p.scanTwoIntegersFromMessage(planCount)
	_, config, _ := cutOutsideQuotes(p.message, " does not match config value ")
	hasNoConfiguredBlocks := counted && configured == 0
	return hasNoConfiguredBlocks || strings.HasPrefix(config, "cty.NullVal(") ||
		strings.HasSuffix(p.message, "for a non-computed attribute")
}

const planCount = "block count in plan (%d) disagrees with count in config (%d)"
