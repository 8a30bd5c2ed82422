package issue

import (
	"strconv"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Fingerprint identifies the issue across runs, however the source is laid out. It tells apart two
// blocks of one type by their order, and two failures in one expression by what each one names.
func (i Issue) Fingerprint() string {
	if i.Anchor != nil {
		return i.identityAt(i.Anchor, i.Anchor.Path).fingerprint(wholeExpression)
	}
	return i.identityAt(i.Node, i.Path).fingerprint(partOfExpression(i.Node, i.Range))
}

// FormerFingerprint returns the fingerprint that the first two releases gave the issue, and that
// their baselines hold. It counts the bytes between the argument's name and the failure.
func (i Issue) FormerFingerprint() string {
	return i.identityAt(i.Node, i.Path).fingerprint(strconv.Itoa(i.offsetInNode()))
}

// maxLayoutShift is how many bytes of white space and comments a change of layout may have put in
// front of a failure, or taken away. It bounds the hashes that one comparison computes.
const maxLayoutShift = 4096

// FormerLayouts returns a test for the former fingerprints that the issue had under any other layout of its argument.
func (i Issue) FormerLayouts() finding.FormerLayouts {
	return formerLayouts{identity: i.identityAt(i.Node, i.Path), offset: i.offsetInNode()}
}

type formerLayouts struct {
	identity identity
	offset   int
}

func (f formerLayouts) Include(fingerprint string) bool {
	// A failure of the argument as a whole had the offset 0 under every layout.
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

func (i Issue) offsetInNode() int {
	if i.Node == nil {
		return 0
	}
	return i.Range.Start.Byte - i.Node.Range.Start.Byte
}

// identity is what a fingerprint is made from, apart from the place within an expression.
type identity struct {
	kind    finding.Kind
	address string
	path    string
	label   string
	// order counts the nodes with the same path that come earlier in the object.
	order int
}

// identityAt returns the issue's identity at one of its nodes, which may be nil.
func (i Issue) identityAt(node *eval.Node, path string) identity {
	found := identity{kind: i.FindingKind(), address: i.Object.Address, path: path, label: i.Label}
	if node == nil {
		return found
	}
	for other := range i.Object.AllNodes() {
		if other.Path == node.Path && other.Range.Start.Byte < node.Range.Start.Byte {
			found.order++
		}
	}
	return found
}

func (i identity) fingerprint(placeInExpression string) string {
	return finding.Fingerprint(i.kind, i.address, i.path, i.label, strconv.Itoa(i.order), placeInExpression)
}
