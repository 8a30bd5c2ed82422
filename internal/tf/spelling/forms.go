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
	// dnsName matches a DNS name of at least two labels whose last label starts with a letter, such as example.com.
	// That rules out sentences and version numbers.
	dnsName     = lazyRegexp(`^(?i)([\w*-]+\.)+[a-z][\w-]*$`)
	accountRoot = lazyRegexp(`^arn:aws[\w-]*:iam::(\d{12}):root$`)
)

func isSameDNSNameWithTrailingDot(withDot, withoutDot string) bool {
	name, hasDot := strings.CutSuffix(withDot, ".")
	return hasDot && strings.EqualFold(name, withoutDot) && dnsName().MatchString(withoutDot)
}

// isRootARNOfAWSAccount reports whether arn is the root ARN of an AWS account, as in arn:aws:iam::123456789012:root.
// When an IAM policy names an account by its id, AWS stores this ARN instead.
func isRootARNOfAWSAccount(arn, accountID string) bool {
	if !strings.HasPrefix(arn, "arn:") {
		return false
	}
	parts := accountRoot().FindStringSubmatch(arn)
	return parts != nil && parts[1] == accountID
}

func areEmptyJSONObjectAndJSONNull(a, b string) bool {
	return strings.TrimSpace(a) == "{}" && strings.TrimSpace(b) == "null"
}

// gzipInBase64 is how every gzip stream starts once it is encoded in base64.
const gzipInBase64 = "H4sI"

// decompressToSameText reports whether two results of base64gzip() decompress to the same text. The compressed bytes
// can differ between versions of Terraform or OpenTofu, because they depend on the compression library.
func decompressToSameText(a, b string) bool {
	if !strings.HasPrefix(a, gzipInBase64) || !strings.HasPrefix(b, gzipInBase64) {
		return false
	}
	ours, isOursWhole := decompressBase64Gzip(a)
	theirs, isTheirsWhole := decompressBase64Gzip(b)
	return isOursWhole && isTheirsWhole && bytes.Equal(ours, theirs)
}

func decompressBase64Gzip(encoded string) (text []byte, ok bool) {
	stream, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	if err != nil {
		return nil, false
	}
	text, err = io.ReadAll(io.LimitReader(stream, maxDocument+1))
	return text, err == nil && len(text) <= maxDocument
}

// areEquivalentJSONOrYAMLDocuments reports whether two parsed JSON or YAML documents mean the same. If they do, it also
// returns how they are written differently, such as in layout or in order.
func areEquivalentJSONOrYAMLDocuments(a, b cty.Value) (NotationDifference, bool) {
	kind, same := compareIgnoringNotation(a, b)
	if same {
		return cmp.Or(kind, Layout), true
	}
	a = withEmptyObjectsAsNull(a)
	b = withEmptyObjectsAsNull(b)
	if EqualIgnoringNotation(a, b) {
		return EmptyOrNull, true
	}
	// In an AWS IAM policy, which is recognised by its Statement key, "x" and ["x"] mean the same. In any other
	// document they do not.
	isPolicy := !compare.ValueAtPath(a, cty.GetAttrPath("Statement")).IsNull()
	return ListOfOne, isPolicy && EqualIgnoringNotation(UnwrapSingleElementLists(a), UnwrapSingleElementLists(b))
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

// UnwrapSingleElementLists returns a document in which each list of one element is replaced by that element.
func UnwrapSingleElementLists(document cty.Value) cty.Value {
	plain, _ := cty.Transform(document, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if part.Type().IsTupleType() && compare.IsKnownNonNull(part) && part.LengthInt() == 1 {
			return part.AsValueSlice()[0], nil
		}
		return part, nil
	})
	return plain
}
