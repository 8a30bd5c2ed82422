package issue

import (
	"strconv"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Fingerprint returns an ID that identifies the issue across runs, and that does not change when the source is
// reformatted. Issues in two nested blocks of the same type are distinguished by the order of the blocks. Two failures
// in one expression are distinguished by the variables, attributes and functions that each failing part names.
func (i Issue) Fingerprint() string {
	if i.Anchor != nil {
		return i.fingerprintFieldsForArgument(i.Anchor, i.Anchor.Path).computeFingerprint(wholeExpression)
	}
	return i.fingerprintFieldsForArgument(i.Node, i.Path).computeFingerprint(subexpressionIDForFingerprint(i.Node, i.Range))
}

// LegacyFingerprint returns the fingerprint (stable ID) that the first two releases of tfwitness gave the issue,
// so that baseline files written by those releases still match. That fingerprint includes the byte offset of the
// failing subexpression within its argument.
func (i Issue) LegacyFingerprint() string {
	return i.fingerprintFieldsForArgument(i.Node, i.Path).computeFingerprint(strconv.Itoa(i.byteOffsetOfFailureInArgument()))
}

// maxLayoutShift is how many bytes a failing subexpression is assumed to move, at most, when the source is reformatted.
// Old releases of tfwitness identified a finding by a hash that included the subexpression's byte offset within its
// argument. To recognise such a hash after reformatting, the hash is recomputed for every offset within this distance
// of the current one.
const maxLayoutShift = 4096

// LegacyFingerprintMatcher returns a matcher that recognises the fingerprints which the first two releases of tfwitness
// gave this issue, even if the source has been reformatted since. Those fingerprints depend on the byte offset of the
// failure within its argument.
func (i Issue) LegacyFingerprintMatcher() finding.LegacyFingerprintMatcher {
	return legacyFingerprintMatcher{identity: i.fingerprintFieldsForArgument(i.Node, i.Path), offset: i.byteOffsetOfFailureInArgument()}
}

type legacyFingerprintMatcher struct {
	identity fingerprintFields
	offset   int
}

func (f legacyFingerprintMatcher) Include(fingerprint string) bool {
	// f.offset is the byte offset of the failing subexpression within its argument. The loop below tries nearby
	// offsets, in case reformatting has moved the subexpression. An offset of 0 means that the whole argument failed.
	// Reformatting cannot change that, so there are no other offsets to try.
	if f.offset == 0 {
		return false
	}
	for offset := max(1, f.offset-maxLayoutShift); offset <= f.offset+maxLayoutShift; offset++ {
		if f.identity.computeFingerprint(strconv.Itoa(offset)) == fingerprint {
			return true
		}
	}
	return false
}

func (i Issue) byteOffsetOfFailureInArgument() int {
	if i.Node == nil {
		return 0
	}
	return i.Range.Start.Byte - i.Node.Range.Start.Byte
}

// fingerprintFields holds what goes into an issue's fingerprint, except for the position of the failure within its
// expression.
type fingerprintFields struct {
	kind    finding.Kind
	address string
	path    string
	label   string
	// order distinguishes issues in repeated nested blocks, such as two ingress blocks. It is the number of earlier
	// arguments or blocks in the resource that have the same path as the faulty one.
	order int
}

// fingerprintFieldsForArgument returns the data from which the issue's fingerprint (its stable ID) is computed. node is
// the argument or block to use as the issue's location. It is nil for an issue about a whole resource.
func (i Issue) fingerprintFieldsForArgument(node *eval.ExprOrBlockNode, path string) fingerprintFields {
	found := fingerprintFields{kind: i.FindingKind(), address: i.Object.Address, path: path, label: i.Label}
	for other := range i.Object.AllArgumentsAndNestedBlocks() {
		if node != nil && other.Path == node.Path && other.Range.Start.Byte < node.Range.Start.Byte {
			found.order++
		}
	}
	return found
}

func (i fingerprintFields) computeFingerprint(placeInExpression string) string {
	return finding.Fingerprint(i.kind, i.address, i.path, i.label, strconv.Itoa(i.order), placeInExpression)
}
