package explain

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// problem is one item of the list under a "produced an unexpected new value" or "produced an
// invalid plan" entry.
type problem struct {
	// path has no leading dot. It is empty for the resource as a whole.
	path    string
	message string
}

func problemsIn(text string) []problem {
	var problems []problem
	for line := range strings.Lines(text) {
		item := afterBullet(line)
		if rest, ok := strings.CutPrefix(item, "."); ok {
			path, message, _ := cutOutsideQuotes(rest, ": ")
			problems = append(problems, problem{path: path, message: message})
		} else if strings.HasPrefix(strings.ToLower(item[:min(len(item), len("root "))]), "root ") {
			problems = append(problems, problem{message: item})
		}
	}
	return problems
}

// afterBullet returns the text of a list item, or "". A clipboard may have changed the bullet, and
// the prefix of a CI system may have a dash of its own, so a path after a dash counts anywhere.
func afterBullet(line string) string {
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

// values reads "was X, but now Y".
func (p problem) values() (was, now cty.Value, ok bool) {
	rest, ok := strings.CutPrefix(p.message, "was ")
	if !ok {
		return was, now, false
	}
	before, after, ok := cutOutsideQuotes(rest, ", but now ")
	return parseValue(before), parseValue(after), ok && !isCutShort(after)
}

func isCutShort(value string) bool {
	whole := []string{"null", "unknown", "absent", "present", ")", "cty.True", "cty.False", "ObjectVal", "TupleVal", "DynamicVal"}
	for _, ending := range whole {
		if strings.HasSuffix(value, ending) {
			return false
		}
	}
	return true
}

// counts reads a message with two numbers in it.
func (p problem) counts(format string) (first, second int, ok bool) {
	if start, _, _ := strings.Cut(format, "%"); !strings.HasPrefix(p.message, start) {
		return 0, 0, false
	}
	_, err := fmt.Sscanf(p.message, format, &first, &second)
	return first, second, err == nil
}

// element reads a message that names a map's key or a list's index between two phrases, and
// returns the element's step, such as ["a"] or [0].
func (p problem) element(before, after string) (string, bool) {
	rest, starts := strings.CutPrefix(p.message, before)
	key, ends := strings.CutSuffix(rest, after)
	if _, err := strconv.Atoi(key); err != nil && !strings.HasPrefix(key, `"`) {
		return "", false
	}
	return "[" + key + "]", starts && ends
}

// isDefault reports whether a problem of a plan says that the provider, and not the user, set
// the value.
func (p problem) isDefault() bool {
	_, configured, counted := p.counts(planCount)
	_, config, _ := cutOutsideQuotes(p.message, " does not match config value ")
	return (counted && configured == 0) || strings.HasPrefix(config, "cty.NullVal(") ||
		strings.HasSuffix(p.message, "for a non-computed attribute")
}

const planCount = "block count in plan (%d) disagrees with count in config (%d)"
