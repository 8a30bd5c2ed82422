package upgrade

import (
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// reasonsToDismissFailure lists the reasons for a note which mean that no real caller may get the error.
var reasonsToDismissFailure = []issue.SeverityDowngradeReason{
	issue.GeneratedValue, issue.GeneratedShape, issue.UnexpectedNull, issue.DependsOnUnknown,
}

// findInputsThatNowCauseErrors finds the callers for whom an expression now fails, or a provider now refuses a resource. It takes the
// errors that the check of the current revision found, and tries their variable values on the earlier revision.
func (c *Comparison) findInputsThatNowCauseErrors() (found []issue.Issue) {
	var causes []string
	for _, failure := range c.current.Issues {
		isError := failure.Rule == "" && failure.MakesTerraformFail() && !failure.OnlyAsRoot && !failure.BehindOwnError
		if !isError || slices.Contains(reasonsToDismissFailure, failure.NoteReason) || slices.Contains(causes, failure.Cause) {
			continue
		}
		fails := func(caller inputs.InputSet) bool {
			set, ok := c.inCurrentRevision(caller)
			return ok && c.current.hasError(failure, set)
		}
		callers := c.inputSetsFromExamplesAndUser()
		if caller, ok := c.toValuesPassedByCaller(failure.Inputs); ok {
			callers = append(callers, caller)
		}
		noDoubt := func(inputs.InputSet) issue.SeverityDowngradeReason { return "" }
		caller, doubt, exists := c.findInputsWithLeastDoubt(callers, fails, noDoubt)
		if !exists || doubt != "" {
			continue
		}
		causes = append(causes, failure.Cause)
		change := newBreakingChange(failure.Object, failure.Range, failure.Fingerprint(), caller,
			failure.Object.Address+" fails with inputs that worked before",
			fmt.Sprintf("The earlier revision had no error with these inputs. Now the engine stops at this line with the error %q.", failure.Headline()),
		)
		change.Path = failure.Path
		found = append(found, change)
	}
	return found
}

func (r revisionUnderTest) hasError(failure issue.Issue, set inputs.InputSet) bool {
	return slices.ContainsFunc(r.errorsIn([]*eval.Declaration{failure.Object}, set), func(again issue.Issue) bool {
		return again.FaultKey == failure.FaultKey
	})
}

// WasHiddenByErrorInEarlierRevision reports whether an error of the current revision is an old one that a fix has only uncovered. That is
// so if the faulty argument is unchanged, and the earlier revision stopped at another error with the same variable values,
// before it got to the part that fails now.
func (c *Comparison) WasHiddenByErrorInEarlierRevision(failure issue.Issue) bool {
	if failure.Rule != "" || failure.Node == nil {
		return false
	}
	node := c.earlierNodeWithSameSource(failure.Node)
	caller, ok := c.toValuesPassedByCaller(failure.Inputs)
	if node == nil || !ok {
		return false
	}
	stoppers := slices.DeleteFunc(c.earlier.errorsIn(append(node.Owner.TransitiveDependencies(), node.Owner), caller), func(found issue.Issue) bool {
		wasReported := slices.ContainsFunc(c.earlier.Issues, func(known issue.Issue) bool {
			return known.FaultKey == found.FaultKey && known.Severity != finding.Note
		})
		return !wasReported || found.Fingerprint() == failure.Fingerprint()
	})
	if len(stoppers) == 0 {
		return false
	}
	before := c.earlier.prober.EvaluateAndValidateWithProvider(node.Owner, caller)
	hadSameError := slices.ContainsFunc(before.Faults, func(fault issue.Fault) bool { return fault.Node == node })
	if hadSameError {
		return true
	}
	// If the argument had a known value, it was sound as an expression. Its provider's verdict was hidden only if the
	// provider was never asked, and only about that same value.
	results := before.ResultsPerInstanceOf(node)
	isKnown := func(result eval.ExprOrBlockResult) bool { return result.Value == nil || result.Value.IsWhollyKnown() }
	if !slices.ContainsFunc(results, isKnown) {
		isInFailedBlock := slices.ContainsFunc(stoppers, func(found issue.Issue) bool {
			return slices.Contains(inputs.EnclosingBlockCountAndForEachNodes(node), found.Node)
		})
		return len(results) > 0 || isInFailedBlock
	}
	isEdited := func(named *eval.ExprOrBlockNode) bool { return named != nil && c.mayBehaveDifferently(named) }
	return failure.Reporter == issue.ByProvider && len(before.Bodies) == 0 && !slices.ContainsFunc(failure.InvolvedArgumentsAndBlocks(), isEdited)
}
