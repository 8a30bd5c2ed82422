package ownership

import (
	"crypto/rand"
	"regexp"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

const (
	// suffixLetters are the letters from which the random suffix of an object's name is drawn. There are no vowels, so
	// a suffix never spells a word. There are no hexadecimal digits, so a suffix cannot be confused with the values
	// that are generated for testing other arguments, such as "tfw3a9c".
	suffixLetters = "ghjklmnpqrstvwxz"
	// suffixLength is the number of random letters in a name. Seven give 2^28 different suffixes.
	suffixLength = 7

	// plainLimit is the length to which adding a random suffix may extend a name without "-" or "_". It is low because
	// APIs that forbid those characters tend to allow only short names. separatedLimit is the corresponding length for
	// a name that contains "-" or "_". Nearly every API allows that length.
	plainLimit     = 24
	separatedLimit = 32
	// longLimit is the maximum length of any name that has a random suffix. The end of a longer name is cut off before
	// the suffix is added. Without this limit, a server that truncates names at 63 characters could cut off the suffix.
	longLimit = 48
)

// label matches one part of a name between dots, slashes and "@", such as "www" in "www.example.com".
var label = regexp.MustCompile(`[\pL\pN][^/.@]*`)

// RandomNameGenerator generates the names of one run's throw-away objects. Each name is the user's configured name plus
// a random suffix, as in "orders-db-tfwkqzhmrx". The generator is safe for concurrent use.
type RandomNameGenerator struct {
	isSecret func(text string) bool

	mu sync.Mutex
	// renamed maps a name from the user's configuration, or one segment of such a name, to its replacement. For
	// example, it maps "orders-db" to "orders-db-tfwkqzhmrx".
	renamed map[string]nameSegmentWithRandomSuffix
}

type nameSegmentWithRandomSuffix struct{ text, suffix string }

// NewRandomNameGenerator returns the name generator for a new run. isSecret reports whether a name from the user's
// configuration is secret. A secret name is replaced by the random suffix, instead of having the suffix appended.
func NewRandomNameGenerator(isSecret func(text string) bool) *RandomNameGenerator {
	return &RandomNameGenerator{isSecret: isSecret, renamed: map[string]nameSegmentWithRandomSuffix{}}
}

// NewRandomSuffix returns "tfw" followed by random letters, for use in the name of a throw-away object.
func NewRandomSuffix() string {
	letters := make([]byte, suffixLength)
	_, _ = rand.Read(letters) // crypto/rand.Read never returns an error.
	for i, random := range letters {
		letters[i] = suffixLetters[int(random)%len(suffixLetters)]
	}
	return argument.Prefix + string(letters)
}

// AddRandomSuffix returns originalName with a random suffix added. The same name always gets the same suffix, so
// two resources that share a name still share one afterwards. In a path, the suffix is added to the last segment.
// It goes before any file extension or domain, since the API may depend on those. For example, "logs/app.txt"
// becomes "logs/apptfwkqzhmrx.txt".
func (n *RandomNameGenerator) AddRandomSuffix(originalName string) string {
	before, changed, after := SplitNameForRandomSuffix(originalName)
	return before + n.addRandomSuffixToNameSegment(changed, n.isSecret(originalName)) + after
}

// SplitNameForRandomSuffix splits a name around the part that gets the random suffix. For "logs/app.txt" it returns
// "logs/", "app" and ".txt".
func SplitNameForRandomSuffix(name string) (before, partToSuffix, after string) {
	segmentStart := strings.LastIndex(strings.TrimRight(name, "/"), "/") + 1
	at := label.FindStringIndex(name[segmentStart:])
	if at == nil {
		return name, "", ""
	}
	start := segmentStart + at[0]
	end := segmentStart + at[1]
	return name[:start], name[start:end], name[end:]
}

func (n *RandomNameGenerator) addRandomSuffixToNameSegment(namePart string, isSecret bool) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if known, found := n.renamed[namePart]; found {
		return known.text
	}
	suffix := NewRandomSuffix()
	text := suffix
	if !isSecret {
		text = appendSuffixWithinNameLengthLimit(namePart, suffix)
	}
	n.renamed[namePart] = nameSegmentWithRandomSuffix{text: text, suffix: suffix}
	return text
}

// appendSuffixWithinNameLengthLimit appends a random suffix to a name, and shortens the name if the result would be too
// long. The suffix follows the name's style, which the API is known to accept: it is in upper case if the name is, and
// is joined with "-" or "_" only if the name already contains that character.
func appendSuffixWithinNameLengthLimit(name, suffix string) string {
	separator := ""
	limit := plainLimit
	if i := strings.LastIndexAny(name, "-_"); i >= 0 {
		separator = name[i : i+1]
		limit = separatedLimit
	}
	if name != strings.ToLower(name) && name == strings.ToUpper(name) {
		suffix = strings.ToUpper(suffix)
	}
	stem := []rune(name)
	limit = min(max(len(stem), limit), longLimit)
	stem = stem[:min(len(stem), limit-len(separator)-len(suffix))]
	return strings.TrimRight(string(stem), "-_") + separator + suffix
}

// LastRandomSuffixIn returns the last random name suffix of this run that appears in a text, or "" if none appears. The
// last suffix is chosen because in a path like "parent/child" it belongs to the innermost object.
func (n *RandomNameGenerator) LastRandomSuffixIn(text string) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	lower := strings.ToLower(text)
	last := ""
	lastAt := -1
	for _, known := range n.renamed {
		if at := strings.LastIndex(lower, known.suffix); at > lastAt {
			last = known.suffix
			lastAt = at
		}
	}
	return last
}

// ContainsRandomSuffix reports whether a text contains a random name suffix anywhere, ignoring case. It is false for an
// empty suffix.
func ContainsRandomSuffix(text, suffix string) bool {
	return suffix != "" && strings.Contains(strings.ToLower(text), suffix)
}

// RestoreOriginalNames replaces the random names in a text by the names that the user wrote, so that the text is the
// same in every run. The user's names may be secret, so the caller must redact the result.
func (n *RandomNameGenerator) RestoreOriginalNames(text string) string {
	if !ContainsRandomSuffix(text, argument.Prefix) {
		return text
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	var pairs []string
	for written, known := range n.renamed {
		pairs = append(pairs, known.text, written)
		// An API may change the case of a name, so map the lower-case form of the random name back to the user's
		// name too.
		pairs = append(pairs, strings.ToLower(known.text), strings.ToLower(written))
		pairs = append(pairs, strings.ToUpper(known.text), strings.ToUpper(written))
		// Remove any random suffix that appears in the text without the rest of its name.
		pairs = append(pairs, known.suffix, "", strings.ToUpper(known.suffix), "")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// MaskRandomSuffixes replaces each random name suffix in a text by "tfw...". The text is then the same in every
// run, and still shows that it is about a throw-away object.
func (n *RandomNameGenerator) MaskRandomSuffixes(text string) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	var pairs []string
	for _, known := range n.renamed {
		pairs = append(pairs, known.suffix, argument.Prefix+"...", strings.ToUpper(known.suffix), strings.ToUpper(argument.Prefix)+"...")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// RestoreOriginalNamesInValue replaces the random names by the names that the user wrote, in every string and map key
// of a value.
func (n *RandomNameGenerator) RestoreOriginalNamesInValue(value cty.Value) cty.Value {
	return RewriteStringsAndMapKeys(value, n.RestoreOriginalNames)
}

// RewriteStringsAndMapKeys returns a copy of a value in which every string and every map key is replaced by the result
// of calling rewrite on it.
func RewriteStringsAndMapKeys(value cty.Value, rewrite func(string) string) cty.Value {
	if value == cty.NilVal {
		return value
	}
	rewritten, _ := cty.Transform(value, func(_ cty.Path, inner cty.Value) (cty.Value, error) {
		switch {
		case !compare.IsKnownNonNull(inner):
			return inner, nil
		case inner.Type() == cty.String:
			return cty.StringVal(rewrite(inner.AsString())), nil
		case inner.Type().IsMapType() && inner.LengthInt() > 0:
			elements := map[string]cty.Value{}
			for key, element := range inner.AsValueMap() {
				elements[rewrite(key)] = element
			}
			return cty.MapVal(elements), nil
		default:
			return inner, nil
		}
	})
	return rewritten
}
