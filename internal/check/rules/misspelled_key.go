package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

var misspelledKey = Rule{
	Name:     finding.RuleMisspelledKey,
	Doc:      "An argument reads a key of an input that has the type `any`, and that key looks like a misspelling of the argument's name.",
	rootOnly: true,
	check:    checkMisspelledKey,
}

// minKeyLength is the length of the shortest name that is checked for typing mistakes. Short names, such as id and ip,
// often differ by one letter on purpose.
const minKeyLength = 6

func checkMisspelledKey(target RuleTarget) []issue.Issue {
	return applyCheckToArgumentsOfEachBlock(target, findMisspelledKeys)
}

func findMisspelledKeys(target RuleTarget, blockArguments []*eval.ExprOrBlockNode, inputOfArgument inputAssignedToEachArgument) []issue.Issue {
	var issues []issue.Issue
	for _, node := range blockArguments {
		in := inputOfArgument[node]
		if in == nil || in.IsDeclaredInVariableType() || in.Parent.ChildNamed(node.Name) != nil ||
			inputOfArgument.countArgumentsReadingKeyOfSameName(in.Parent) < minMirrored ||
			!differsByTypo(in.Name, node.Name) {
			continue
		}
		issues = append(issues, newIssueForArgumentReadingWrongKey(
			target,
			node,
			in,
			fmt.Sprintf("%s reads the key %s", node.Name, in.Name),
			fmt.Sprintf(
				"The other arguments in the block each read the key with their own name from %s. A caller who writes %s gets no error, and no effect.",
				in.Parent.Address(),
				node.Name,
			),
		))
	}
	return issues
}

var digit = regexp.MustCompile(`\p{Nd}`)

// differsByTypo reports whether two names differ by a typing mistake. A difference in a digit or a plural s does not
// count, since it may be deliberate.
func differsByTypo(key, name string) bool {
	key = strings.TrimSuffix(digit.ReplaceAllString(key, ""), "s")
	name = strings.TrimSuffix(digit.ReplaceAllString(name, ""), "s")
	distance := levenshtein.Distance(key, name, nil)
	// If the edit distance is 2 and both names consist of the same letters, then two letters were swapped.
	isTransposed := distance == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(key))), slices.Sorted(slices.Values([]rune(name))))
	isClose := distance == 1 || isTransposed
	return isClose && len(name) >= minKeyLength
}
