package trial

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
)

// maxRefusals is the number of resources on which an argument may be refused before it is given up.
const maxRefusals = 3

// ArgumentCoverage records what became of each optional argument of one resource type. An argument is tried on
// one resource, and on a further one only if the first refused it. It is for one goroutine at a time.
type ArgumentCoverage struct {
	Tree *argument.Tree
	// Optional holds the optional arguments and blocks, each block before what is inside it.
	Optional []*argument.Argument
	Faults   []*ConfirmedFault
	// NeverRead holds the arguments that the provider never refreshes from the API, each with the resource on
	// which that was seen.
	NeverRead []ArgumentNotReadBack
	// LoudFaults holds the arguments whose trial crashed the provider, or would have made the engine stop with an
	// error.
	LoudFaults []ProviderCrashOrInvalidResponse
	Steps      int
	// Unfinished says why the trials ended early, as when the budget was spent. It is nil if they did not.
	Unfinished error

	// Resources counts the resources of the type that were created with the user's own configuration.
	Resources int

	entries map[*argument.Argument]*argumentCoverageEntry
	// newlySettled counts the arguments that have got a result since progress was last reported.
	newlySettled int
	// replays counts the attempts to reproduce a lost value, for each argument and kind of change.
	replays  map[lostValueKey]int
	patience consistencyWaitPolicy
}

type argumentCoverageEntry struct {
	ArgumentStatusWithReason
	refusals int
}

// ArgumentStatusWithReason says whether one argument was tried, and if not, why.
type ArgumentStatusWithReason struct {
	Outcome ArgumentStatus
	// Reason is why the argument was not tried. It may quote a provider, and so needs redaction.
	Reason error
}

// ArgumentStatus says whether an argument was tried.
type ArgumentStatus int

// The possible results for an argument.
const (
	// Open means that the argument has not been attempted yet.
	Open ArgumentStatus = iota
	// Tried means that a non-empty value for the argument was accepted, applied and read back.
	Tried
	Refused
	Skipped
	// Withheld means that the argument was given no value, because that could have affected an object which this
	// run did not create.
	Withheld
)

// ProviderCrashOrInvalidResponse records that trying an argument crashed the provider, or made it give an answer that
// the engine rejects.
type ProviderCrashOrInvalidResponse struct {
	Argument *argument.Argument
	// Err is sandbox.ErrCrashed or a *sandbox.InvalidProviderResponseError.
	Err error
}

// ConfirmedFault is a value that did not take effect, and that failed again when the steps were repeated on a fresh object.
type ConfirmedFault struct {
	// Address is the address of the resource on which the fault was found.
	Address string
	judge.Loss
	// Name is the attribute whose value was lost, without indexes or keys, as in "rule.port". It is empty if the
	// whole resource is affected.
	Name string
	// Argument is the argument that was being tried when the fault appeared. It is nil if the user's own
	// configuration shows the fault.
	Argument *argument.Argument
	// Triggers lists the configuration changes that cause the fault. The first is the one that Loss and Configs
	// describe.
	Triggers []FaultTrigger
	// Configs holds the configurations that reproduce the fault. Create an object with the first, and then update
	// it to the second if there is one.
	Configs []cty.Value
	// APIChooses is set if a removed argument keeps its value because the API would otherwise have to generate a
	// new one, as for a name. That is probably intended.
	APIChooses bool
}

// FaultTrigger is a configuration change that causes a fault. It is like finding.TriggeringEdit, but its value is not
// redacted yet.
type FaultTrigger struct {
	Argument string
	When     finding.WritePhase
	Action   finding.ArgumentEditAction
	// Only is the single value that is known to cause the fault. It is null if other values cause it too.
	Only cty.Value
}

// ArgumentNotReadBack is an argument that its provider does not read back.
type ArgumentNotReadBack struct {
	Address  string
	Argument *argument.Argument
}

// NewArgumentCoverage starts a record of a type's optional arguments. skip selects the arguments that must not be tried,
// together with everything nested in them.
func NewArgumentCoverage(tree *argument.Tree, skip func(*argument.Argument) bool) *ArgumentCoverage {
	c := &ArgumentCoverage{Tree: tree, entries: map[*argument.Argument]*argumentCoverageEntry{}, replays: map[lostValueKey]int{}}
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

// Status returns what became of an optional argument.
func (c *ArgumentCoverage) Status(a *argument.Argument) ArgumentStatusWithReason {
	return c.entries[a].ArgumentStatusWithReason
}

// NeedsAnotherResourceOfType reports whether probing one more resource of this type is worthwhile, because some
// arguments remain to be tried.
func (c *ArgumentCoverage) NeedsAnotherResourceOfType() bool {
	hasMoreToTry := !errors.Is(c.Unfinished, ErrBudget) && slices.ContainsFunc(c.Optional, c.remainsToBeTried)
	return c.Resources == 0 || hasMoreToTry
}

func (c *ArgumentCoverage) remainsToBeTried(a *argument.Argument) bool {
	switch e := c.entries[a]; {
	case e == nil:
		return false
	case e.wasRejectedOrUnsafeToTry():
		return e.refusals < maxRefusals
	default:
		return e.Outcome == Open
	}
}

// wasRejectedOrUnsafeToTry reports whether the provider refused the argument, or probe judged it unsafe to try. It may
// still work on another resource of the type.
func (e *argumentCoverageEntry) wasRejectedOrUnsafeToTry() bool {
	return e.Outcome == Refused || e.Outcome == Withheld
}

func (c *ArgumentCoverage) isSkipped(a *argument.Argument) bool {
	return c.entries[a] != nil && c.entries[a].Outcome == Skipped
}

func (c *ArgumentCoverage) setStatus(a *argument.Argument, outcome ArgumentStatus, reason error) {
	e := c.entries[a]
	if e == nil || e.Outcome == Tried || e.Outcome == Skipped {
		return
	}
	if e.Outcome == Open {
		c.newlySettled++
	}
	e.ArgumentStatusWithReason = ArgumentStatusWithReason{outcome, reason}
}

// noteCrashOrInvalidResponse records a provider crash or an invalid provider answer, if the failed write changed
// exactly one argument.
func (c *ArgumentCoverage) noteCrashOrInvalidResponse(arguments []*argument.Argument, err error) {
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

// CheckWriteAndTimeBudget returns ErrBudget if the type has used up its writes or the deadline has passed, and
// otherwise nil.
func (c *ArgumentCoverage) CheckWriteAndTimeBudget(options Options) error {
	outOfSteps := options.Steps > 0 && c.Steps >= options.Steps
	outOfTime := !options.Deadline.IsZero() && time.Now().After(options.Deadline)
	if outOfSteps || outOfTime {
		return ErrBudget
	}
	return nil
}

// recordEndOfResourceTrial updates the record after the trials on one resource. stopped is why they ended early, or nil.
// unconfirmed counts the lost values that were seen but not yet reproduced.
func (c *ArgumentCoverage) recordEndOfResourceTrial(stopped error, unconfirmed int) {
	for _, e := range c.entries {
		if e.wasRejectedOrUnsafeToTry() {
			e.refusals++
		}
	}
	switch {
	case stopped == nil:
	case unconfirmed > 0:
		c.Unfinished = fmt.Errorf("%w, with %s not yet reproduced", stopped, phrase.Count(unconfirmed, "suspected fault"))
	default:
		c.Unfinished = stopped
	}
}
