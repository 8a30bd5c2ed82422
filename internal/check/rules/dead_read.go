package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// deadRead finds a try, can or lookup that reads a key which the value can never have, so that the fallback is
// always used. Most often the variable's object type does not declare the key, so Terraform drops it.
var deadRead = Rule{
	Name:     finding.RuleDeadRead,
	Doc:      "A `try`, `can` or `lookup` reads a key that its value can never have, so the fallback always wins.",
	rootOnly: true,
	check:    applyCheckToEachArgumentAndBlock(checkLookupOfNonexistentKey),
}

func checkLookupOfNonexistentKey(target RuleTarget, node *eval.ExprOrBlockNode) (issues []issue.Issue) {
	for _, read := range target.Space.LookupsOfNonexistentKeys(node) {
		set, _ := target.Coverage.FirstInputsThatReachedArgument(node)
		summary, detail, holder := describeLookupOfNonexistentKey(read)
		if read.Input != nil && read.Input.Type.IsObjectType() {
			set = set.CopyWithChoicesAdded(target.Space.SampleObjectWithUndeclaredAttribute(read.Input, read.Key, argumentTypeDefaultingToString(node)))
		}
		found := newWarningAtArgumentOrBlock(finding.InputIgnored, node, set, summary, detail+didYouMeanHint(read))
		found.Range = read.Range
		found.Label = read.Key
		found.Cause = "dead read of " + read.Key + " in " + cmp.Or(holder, node.Range.String())
		issues = append(issues, found)
	}
	return issues
}

// describeLookupOfNonexistentKey returns the title and the detail for a try, can or lookup whose key can never exist.
// It also returns the address of the value that the key is read from, or "" if that has no address.
func describeLookupOfNonexistentKey(read inputs.LookupOfNonexistentKey) (summary, detail, containerAddress string) {
	const outcome = " Reading it always fails, so the fallback is always used."
	switch {
	case read.Object != nil:
		containerAddress = read.Object.Address
		return fmt.Sprintf("%s has no %s", containerAddress, read.Key), fmt.Sprintf("%s has no attribute or output named %q.", containerAddress, read.Key) + outcome, containerAddress
	case read.Input == nil:
		return fmt.Sprintf("The key %s is never there", read.Key), fmt.Sprintf("The module builds this value itself, without the key %q.", read.Key) + outcome, ""
	}
	containerAddress = read.Input.Address()
	if ty := read.Input.Type; !ty.IsObjectType() {
		return fmt.Sprintf("%s can never have the key %s", containerAddress, read.Key),
			fmt.Sprintf("The variable's type makes %s a %s, which has no attributes.", containerAddress, ty.FriendlyName()) + outcome, containerAddress
	}
	return fmt.Sprintf("The type of %s drops %s", containerAddress, read.Key),
		fmt.Sprintf("The object type does not declare %q, so the engine drops it from what a caller gives.", read.Key) + outcome, containerAddress
}

// maxTypos is the greatest edit distance between a nonexistent key and an existing key at which the report still asks
// "Did you mean ...?".
const maxTypos = 2

func didYouMeanHint(read inputs.LookupOfNonexistentKey) string {
	if read.Input == nil && slices.Equal(read.Keys, []string{"key", "value"}) {
		return " An iterator has only key and value: did you mean to read from its value?"
	}
	for _, key := range read.Keys {
		if levenshtein.Distance(key, read.Key, nil) <= maxTypos && !strings.EqualFold(key, "id") {
			return fmt.Sprintf(" Did you mean %q?", key)
		}
	}
	return ""
}

// argumentTypeDefaultingToString returns the type that the provider's schema gives an argument, or cty.String if there
// is no schema for the argument.
func argumentTypeDefaultingToString(node *eval.ExprOrBlockNode) cty.Type {
	if node.Field != nil {
		return node.Field.Type
	}
	return cty.String
}
