package issue

import (
	"strconv"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Fingerprint identifies the issue across runs, and does not change when the source is reformatted. Two nested
// blocks of the same type are distinguished by their order, and two failures in one expression by the names that
// each uses.
func (i Issue) Fingerprint() string {
	if i.Anchor != nil {
		return i.fingerprintFieldsAt(i.Anchor, i.Anchor.Path).fingerprint(wholeExpression)
	}
	return i.fingerprintFieldsAt(i.Node, i.Path).fingerprint(describeSubexpression(i.Node, i.Range))
}

// FingerprintInOldReleases returns the fingerprint that the first two releases of tfwitness gave the issue, so that
// their baselines still match. That fingerprint includes the byte offset of the failure within its argument.
func (i Issue) FingerprintInOldReleases() string {
	return i.fingerprintFieldsAt(i.Node, i.Path).fingerprint(strconv.Itoa(i.byteOffsetInArgument()))
}

// maxLayoutShift is how far, in bytes, reformatting is assumed to have moved a failure within its argument.
// Matching an old fingerprint computes one hash for each offset within this distance.
const maxLayoutShift = 4096

// OldFingerprintMatcher returns a matcher for the fingerprints that the first two releases would have given the
// issue if its argument had been formatted differently.
func (i Issue) OldFingerprintMatcher() finding.LegacyFingerprintMatcher {
	return oldFingerprintMatcher{identity: i.fingerprintFieldsAt(i.Node, i.Path), offset: i.byteOffsetInArgument()}
}

type oldFingerprintMatcher struct {
	identity fingerprintFields
	offset   int
}

func (f oldFingerprintMatcher) Include(fingerprint string) bool {
	// A failure of the whole argument has the offset 0 however it is formatted, so there is no other fingerprint
	// to try.
	if f.offset == 0 {
		return false
	}
	for offset := max(1, f.offset-maxLayoutShift); offset <= f.offset+maxLayoutShift; offset++ {
		if f.identity.fingerprint(strconv.Itoa(offset)) == fingerprint {
			return true
		}
	}
	return false
}

func (i Issue) byteOffsetInArgument() int {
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
	// order is the number of earlier arguments or blocks with the same path in the resource. It distinguishes
	// repeated nested blocks.
	order int
}

// fingerprintFieldsAt returns the fields of the issue's fingerprint, taking the given argument or block as its
// location. The node may be nil.
func (i Issue) fingerprintFieldsAt(node *eval.Node, path string) fingerprintFields {
	found := fingerprintFields{kind: i.FindingKind(), address: i.Object.Address, path: path, label: i.Label}
	for other := range i.Object.AllNodes() {
		if node != nil && other.Path == node.Path && other.Range.Start.Byte < node.Range.Start.Byte {
			found.order++
		}
	}
	return found
}

func (i fingerprintFields) fingerprint(placeInExpression string) string {
	return finding.Fingerprint(i.kind, i.address, i.path, i.label, strconv.Itoa(i.order), placeInExpression)
}
