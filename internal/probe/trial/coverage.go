package trial

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
)

// maxRefusals limits how often a rejected argument is retried. If the provider rejects an argument on one resource, the
// probe command tries the argument on the next resource of the same type, up to this many resources in total.
const maxRefusals = 3

// ArgumentTestCoverage records the test result of each optional argument of one resource type. A configuration may have
// several resources of that type, but an argument is normally tested on only one. If the argument was rejected or was
// unsafe to try on that resource, it is tried again on the next. ArgumentTestCoverage is not safe for concurrent use.
type ArgumentTestCoverage struct {
	Tree *argument.Tree
	// Optional holds the optional arguments and blocks, each block before what is inside it.
	Optional []*argument.Argument
	Faults   []*ConfirmedFault
	// NeverRead holds the arguments that the provider never refreshes from the API, each with the resource on
	// which that was seen.
	NeverRead []ArgumentNeverRefreshedFromAPI
	// LoudFaults holds the arguments for which a test crashed the provider, or would have made Terraform stop with an
	// error. They are "loud" in that a user would notice them, unlike values that silently fail to take effect.
	LoudFaults []ProviderCrashOrInvalidResponse
	Steps      int
	// Unfinished is the reason why the testing of this resource type ended early, such as reaching the limit that
	// --budget sets. It is nil if the testing did not end early.
	Unfinished error

	// Resources is the number of resources of this type that were tested. A resource counts once a throw-away copy of
	// it has been created from the user's unedited configuration.
	Resources int

	entries map[*argument.Argument]*argumentCoverageEntry
	// newlySettled is the number of arguments that have finished being tested since the progress display was
	// last updated.
	newlySettled int
	// replays counts the attempts to reproduce a suspected fault, for each argument and each kind of edit, such as
	// setting or removing the argument.
	replays map[suspectedFaultDedupKey]int
	// repeated holds the nested blocks that have been written twice.
	repeated []*argument.Argument
	patience eventualConsistencyWaitPolicy
}

type argumentCoverageEntry struct {
	ArgumentTestStatusWithReason
	refusals int
}

// ArgumentTestStatusWithReason says whether one argument was tried, and if not, why.
type ArgumentTestStatusWithReason struct {
	Outcome ArgumentTestStatus
	// Reason is why the argument was not tried. It may quote a provider, and so needs redaction.
	Reason error
}

// ArgumentTestStatus says whether an argument was tested, was rejected by the provider, was left out, or is still to
// be tested.
type ArgumentTestStatus int

// These are the possible results of testing an argument.
const (
	// Open means that the argument has not been attempted yet.
	Open ArgumentTestStatus = iota
	// Tried means that a non-empty value for the argument was accepted, applied and read back.
	Tried
	Refused
	Skipped
	// Withheld means that the argument was given no value, because that could have affected an object which this
	// run did not create.
	Withheld
)

// ProviderCrashOrInvalidResponse records that trying an argument crashed the provider, or made it give an answer that
// Terraform rejects.
type ProviderCrashOrInvalidResponse struct {
	Argument *argument.Argument
	// Err is sandbox.ErrCrashed or a *sandbox.InvalidProviderResponseError.
	Err error
}

// ConfirmedFault describes a configured value that did not take effect, and that again did not take effect when the
// same steps were repeated on a new object.
type ConfirmedFault struct {
	// Address is the address of the resource on which the fault was found.
	Address string
	judge.LostConfiguredValue
	// Name is the attribute whose value did not take effect, as a dotted path without indexes or keys, such as
	// "rule.port". It is empty if the fault affects the whole resource.
	Name string
	// Argument is the argument that was being tried when the fault appeared. It is nil if the user's own
	// configuration shows the fault.
	Argument *argument.Argument
	// Triggers lists the configuration changes, such as setting or removing an argument, after which the value does not
	// take effect. The other fields of this struct describe what was observed after the first change in this list.
	Triggers []ConfigChangeCausingFault
	// Configs holds the configurations that reproduce the fault. Create an object with the first, and then update
	// it to the second if there is one.
	Configs []cty.Value
	// Excuse says why the provider's behavior may be intended. Such a fault is only a note.
	Excuse ReasonToLowerSeverity
}

// ReasonToLowerSeverity is a reason why a value that did not take effect may not be a bug.
type ReasonToLowerSeverity int

// These are the reasons why a fault may be intended.
const (
	NoExcuse ReasonToLowerSeverity = iota
	// APIChoosesValue means that an argument kept its old value after being removed from the configuration, and that the API
	// generates a value whenever that argument is omitted, as many APIs do for a name.
	APIChoosesValue
	// EmptyStringMeansDefault means that an argument that was set to "" got its default.
	EmptyStringMeansDefault
)

// ConfigChangeCausingFault is a configuration change that causes a fault, such as removing an argument in an update.
// It may hold a secret value, so it must not be printed. Reports use the redacted type
// finding.ConfigEditTriggeringFault instead.
type ConfigChangeCausingFault struct {
	Argument string
	When     finding.CreateOrUpdatePhase
	Action   finding.ArgumentEditAction
	// Only is set if the fault was seen with just one particular value of the argument, and holds that value. It is
	// null if the fault does not depend on the value.
	Only cty.Value
}

// ArgumentNeverRefreshedFromAPI is an argument whose value the provider never refreshes from the API, together with the
// address of the resource on which that was seen.
type ArgumentNeverRefreshedFromAPI struct {
	Address  string
	Argument *argument.Argument
}

// NewArgumentTestCoverage returns a record of test results for the optional arguments of one resource type, with nothing
// tested yet. If skip returns true for an argument, that argument and everything nested in it will not be tested.
func NewArgumentTestCoverage(tree *argument.Tree, skip func(*argument.Argument) bool) *ArgumentTestCoverage {
	c := &ArgumentTestCoverage{Tree: tree, entries: map[*argument.Argument]*argumentCoverageEntry{}, replays: map[suspectedFaultDedupKey]int{}}
	skipped := map[*argument.Argument]bool{}
	for _, a := range tree.All {
		skipped[a] = skipped[a.Parent] || skip(a)
		if a.IsOptional() {
			c.Optional, c.entries[a] = append(c.Optional, a), &argumentCoverageEntry{}
			if skipped[a] {
				c.setStatus(a, Skipped, nil)
			}
		}
	}
	return c
}

// Status returns whether an optional argument was tested, and if not, why.
func (c *ArgumentTestCoverage) Status(a *argument.Argument) ArgumentTestStatusWithReason {
	return c.entries[a].ArgumentTestStatusWithReason
}

// ShouldProbeAnotherResourceOfSameType reports whether probing one more resource of this type is worthwhile, because some
// arguments remain to be tried.
func (c *ArgumentTestCoverage) ShouldProbeAnotherResourceOfSameType() bool {
	hasMoreToTry := !errors.Is(c.Unfinished, ErrBudget) && slices.ContainsFunc(c.Optional, c.argumentStillNeedsTesting)
	return c.Resources == 0 || hasMoreToTry
}

func (c *ArgumentTestCoverage) argumentStillNeedsTesting(a *argument.Argument) bool {
	switch e := c.entries[a]; {
	case e == nil:
		return false
	case e.wasRejectedOrUnsafeToTry():
		return e.refusals < maxRefusals
	default:
		return e.Outcome == Open
	}
}

// wasRejectedOrUnsafeToTry reports whether the provider refused the argument, or the probe command judged it unsafe to
// try. It may still work on another resource of the type.
func (e *argumentCoverageEntry) wasRejectedOrUnsafeToTry() bool {
	return e.Outcome == Refused || e.Outcome == Withheld
}

func (c *ArgumentTestCoverage) isSkipped(a *argument.Argument) bool {
	return c.entries[a] != nil && c.entries[a].Outcome == Skipped
}

func (c *ArgumentTestCoverage) setStatus(a *argument.Argument, outcome ArgumentTestStatus, reason error) {
	e := c.entries[a]
	if e == nil || e.Outcome == Tried || e.Outcome == Skipped {
		return
	}
	if e.Outcome == Open {
		c.newlySettled++
	}
	e.ArgumentTestStatusWithReason = ArgumentTestStatusWithReason{outcome, reason}
}

// noteCrashOrInvalidResponse records that a create or update made the provider crash or return an invalid response. It
// records nothing if the operation changed several arguments, since it is then unclear which argument is to blame.
func (c *ArgumentTestCoverage) noteCrashOrInvalidResponse(arguments []*argument.Argument, err error) {
	if len(arguments) != 1 || slices.ContainsFunc(c.LoudFaults, func(f ProviderCrashOrInvalidResponse) bool { return f.Argument == arguments[0] }) {
		return
	}
	var engineErr *sandbox.InvalidProviderResponseError
	switch {
	case errors.Is(err, sandbox.ErrCrashed):
		c.LoudFaults = append(c.LoudFaults, ProviderCrashOrInvalidResponse{Argument: arguments[0], Err: sandbox.ErrCrashed})
	case errors.As(err, &engineErr):
		c.LoudFaults = append(c.LoudFaults, ProviderCrashOrInvalidResponse{Argument: arguments[0], Err: engineErr})
	}
}

// CheckBudget returns ErrBudget if this resource type has reached its limit on creates and updates, or has used up its
// share of the time. Otherwise it returns nil.
func (c *ArgumentTestCoverage) CheckBudget(options Options) error {
	outOfSteps := options.Steps > 0 && c.Steps >= options.Steps
	if outOfSteps || options.IsOutOfTime != nil && options.IsOutOfTime() {
		return ErrBudget
	}
	return nil
}

// ProvedArgumentHasNoFault reports whether an attribute was tested in full and showed no fault. name is its dotted name.
func (c *ArgumentTestCoverage) ProvedArgumentHasNoFault(name string) bool {
	isFaulty := slices.ContainsFunc(c.Faults, func(fault *ConfirmedFault) bool { return fault.Name == name && fault.Excuse == NoExcuse })
	if isFaulty || c.Unfinished != nil || c.Resources == 0 {
		return false
	}
	for a := c.Tree.ArgumentNamed(name); a != nil; a = a.Parent {
		if entry := c.entries[a]; entry != nil {
			return entry.Outcome == Tried && !slices.ContainsFunc(c.LoudFaults, func(loud ProviderCrashOrInvalidResponse) bool { return loud.Argument == a })
		}
	}
	// The attribute is required or computed. Any optional argument may have caused its fault, so none may have been skipped.
	return c.Tree.Schema.Field(strings.Split(name, ".")[0]) != nil && !slices.ContainsFunc(c.Optional, c.isSkipped)
}

// recordThatTestingOfResourceEnded updates the coverage record after the arguments of one resource have been tested.
// stopReason is why the testing ended early, or nil. unconfirmedFaultCount is the number of suspected faults that were
// seen but not yet reproduced.
func (c *ArgumentTestCoverage) recordThatTestingOfResourceEnded(stopReason error, unconfirmedFaultCount int) {
	for _, e := range c.entries {
		if e.wasRejectedOrUnsafeToTry() {
			e.refusals++
		}
	}
	switch {
	case stopReason == nil:
	case unconfirmedFaultCount > 0:
		c.Unfinished = fmt.Errorf("%w, with %s not yet reproduced", stopReason, phrase.CountWithNoun(unconfirmedFaultCount, "suspected fault"))
	default:
		c.Unfinished = stopReason
	}
}
