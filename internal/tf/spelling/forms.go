package spelling

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"io"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

var (
	// dnsName matches a name of at least two labels, whose last starts with a letter. That rules out sentences and
	// versions.
	dnsName     = lazyRegexp(`^(?i)([\w*-]+\.)+[a-z][\w-]*$`)
	accountRoot = lazyRegexp(`^arn:aws[\w-]*:iam::(\d{12}):root$`)
)

func isWithFinalDot(dotted, plain string) bool {
	name, hasDot := strings.CutSuffix(dotted, ".")
	return hasDot && strings.EqualFold(name, plain) && dnsName().MatchString(plain)
}

// isRootOfAccount reports whether an ARN names the account with that id, which AWS stores in place of the id in a policy.
func isRootOfAccount(arn, id string) bool {
	if !strings.HasPrefix(arn, "arn:") {
		return false
	}
	parts := accountRoot().FindStringSubmatch(arn)
	return parts != nil && parts[1] == id
}

func isEmptyObjectAndNull(a, b string) bool {
	return strings.TrimSpace(a) == "{}" && strings.TrimSpace(b) == "null"
}

// gzipInBase64 is how every gzip stream starts once it is encoded in base64.
const gzipInBase64 = "H4sI"

// holdSameCompressedText reports whether two results of base64gzip hold the same text. Their bytes depend on the
// library that compressed them, and so on the version of the engine.
func holdSameCompressedText(a, b string) bool {
	if !strings.HasPrefix(a, gzipInBase64) || !strings.HasPrefix(b, gzipInBase64) {
		return false
	}
	ours, isOursWhole := decompress(a)
	theirs, isTheirsWhole := decompress(b)
	return isOursWhole && isTheirsWhole && bytes.Equal(ours, theirs)
}

func decompress(encoded string) (text []byte, isWhole bool) {
	stream, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	if err != nil {
		return nil, false
	}
	text, err = io.ReadAll(io.LimitReader(stream, maxDocument+1))
	return text, err == nil && len(text) <= maxDocument
}

// matchDocuments compares two JSON or YAML documents, and returns the kind of spelling in which they differ.
func matchDocuments(a, b cty.Value) (Kind, bool) {
	kind, same := matchIgnoringSpelling(a, b)
	if same {
		return cmp.Or(kind, Layout), true
	}
	a = withEmptyObjectsAsNull(a)
	b = withEmptyObjectsAsNull(b)
	if Same(a, b) {
		return EmptyOrNull, true
	}
	// The grammar of a policy allows a single value wherever it allows a list. Other documents do not.
	isPolicy := !compare.Follow(a, cty.GetAttrPath("Statement")).IsNull()
	return ListOfOne, isPolicy && Same(WithoutListsOfOne(a), WithoutListsOfOne(b))
}

func withEmptyObjectsAsNull(document cty.Value) cty.Value {
	plain, _ := cty.Transform(document, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if part.RawEquals(cty.EmptyObjectVal) {
			return compare.Absent, nil
		}
		return part, nil
	})
	return plain
}

// WithoutListsOfOne returns a document in which each list of one element is replaced by that element.
func WithoutListsOfOne(document cty.Value) cty.Value {
	plain, _ := cty.Transform(document, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if part.Type().IsTupleType() && compare.IsKnownNonNull(part) && part.LengthInt() == 1 {
			return part.AsValueSlice()[0], nil
		}
		return part, nil
	})
	return plain
}
