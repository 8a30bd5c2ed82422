package trial

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
)

// maxRefusals is the number of resources on which an argument may be refused before it is given up.
const maxRefusals = 3

// Coverage records what became of each optional argument of one resource type. An argument is tried on
// one resource, and on a further one only if the first refused it. It is for one goroutine at a time.
type Coverage struct {
	Tree *argument.Tree
	// Optional holds the optional arguments and blocks, each block before what is inside it.
	Optional []*argument.Argument
	Faults   []*Fault
	// NeverRead holds the arguments that are not read back, each with the resource that showed it.
	NeverRead []Unread
	// LoudFaults holds, for each argument, the first step at which the engine would have stopped with an error.
	LoudFaults []LoudFault
	Steps      int
	// Unfinished says why the trials ended early, as when the budget was spent. It is nil if they did not.
	Unfinished error

	entries   map[*argument.Argument]*entry
	resources int
	// settled counts the arguments that have a result, and reported those that the progress line has counted.
	settled, reported int
	// replays counts the reproductions that were tried of each sort of loss.
	replays  map[lossKey]int
	patience patience
}

type entry struct {
	Status
	refusals int
}

// Status is what became of one argument.
type Status struct {
	Outcome ArgumentStatus
	// Reason is why it was not tried. It may quote a provider.
	Reason error
}

// ArgumentStatus says whether an argument was tried.
type ArgumentStatus int

// The outcomes.
const (
	// Open is an argument that no trial has reached.
	Open ArgumentStatus = iota
	// Tried is an argument for which a value that is not empty was accepted, applied and read back.
	Tried
	Refused
	Skipped
	// Withheld is an argument that was given no value, because that could have reached an object which the run did not create.
	Withheld
)

// LoudFault is a trial in which the provider crashed, or gave an answer that the engine refuses.
type LoudFault struct {
	Argument *argument.Argument
	// Err is sandbox.ErrCrashed or a *sandbox.EngineError.
	Err error
}

// Fault is a loss that a fresh object showed again.
type Fault struct {
	// Address is that of the resource on which it was found.
	Address string
	judge.Loss
	// Name is that of the lost value, without indexes or keys. It is empty for the whole resource.
	Name string
	// Argument is the one whose trial brought it about. It is nil for the configuration as written.
	Argument *argument.Argument
	// Triggers are the ways to meet it. The first is the one that Loss and Configs describe.
	Triggers []Trigger
	// Configs reproduces it: create an object with the first, and update that to the second if there is one.
	Configs []cty.Value
	// APIChooses is set where a value stays because the API would have to choose another, as for a name.
	APIChooses bool
}

// Trigger is a finding.Trigger whose value has not been through redaction.
type Trigger struct {
	Argument string
	When     finding.When
	Action   finding.Action
	// Only is set if the fault is known only for this one value. Otherwise it is null.
	Only cty.Value
}

// Unread is an argument that its provider does not read back.
type Unread struct {
	Address  string
	Argument *argument.Argument
}

// NewCoverage opens an entry for each optional argument. skip names those to leave alone, with all inside them.
func NewCoverage(tree *argument.Tree, skip func(*argument.Argument) bool) *Coverage {
	c := &Coverage{Tree: tree, entries: map[*argument.Argument]*entry{}, replays: map[lossKey]int{}}
	skipped := map[*argument.Argument]bool{}
	for _, a := range tree.All {
		skipped[a] = skipped[a.Parent] || skip(a)
		if a.IsOptional() {
			c.Optional, c.entries[a] = append(c.Optional, a), &entry{}
			if skipped[a] {
				c.set(a, Skipped, nil)
			}
		}
	}
	return c
}

// Status returns what became of an optional argument.
func (c *Coverage) Status(a *argument.Argument) Status { return c.entries[a].Status }

// WantsAnother reports whether a further resource of the type would have anything to try.
func (c *Coverage) WantsAnother() bool {
	return c.resources == 0 || !errors.Is(c.Unfinished, ErrBudget) && slices.ContainsFunc(c.Optional, c.isOpen)
}

// Resources returns how many resources of the type were created with the user's own configuration.
func (c *Coverage) Resources() int { return c.resources }

func (c *Coverage) isOpen(a *argument.Argument) bool {
	e := c.entries[a]
	if e == nil {
		return false
	}
	if e.isTurnedDown() {
		return e.refusals < maxRefusals
	}
	return e.Outcome == Open
}

// isTurnedDown reports whether the argument was refused or withheld. Another resource of the type may still take it.
func (e *entry) isTurnedDown() bool { return e.Outcome == Refused || e.Outcome == Withheld }

func (c *Coverage) isSkipped(a *argument.Argument) bool {
	return c.entries[a] != nil && c.entries[a].Outcome == Skipped
}

func (c *Coverage) set(a *argument.Argument, outcome ArgumentStatus, reason error) {
	e := c.entries[a]
	if e == nil || e.Outcome == Tried || e.Outcome == Skipped {
		return
	}
	if e.Outcome == Open {
		c.settled++
	}
	e.Status = Status{outcome, reason}
}

// noteLoudFault keeps the error of a step that changed one argument, if it is the provider's fault.
func (c *Coverage) noteLoudFault(arguments []*argument.Argument, err error) {
	if len(arguments) != 1 || slices.ContainsFunc(c.LoudFaults, func(f LoudFault) bool { return f.Argument == arguments[0] }) {
		return
	}
	var engineErr *sandbox.EngineError
	switch {
	case errors.Is(err, sandbox.ErrCrashed):
		c.LoudFaults = append(c.LoudFaults, LoudFault{Argument: arguments[0], Err: sandbox.ErrCrashed})
	case errors.As(err, &engineErr):
		c.LoudFaults = append(c.LoudFaults, LoudFault{Argument: arguments[0], Err: engineErr})
	}
}

func (c *Coverage) newlySettled() int {
	count := c.settled - c.reported
	c.reported = c.settled
	return count
}

// Exhausted returns ErrBudget if the type may take no further step, and otherwise nil.
func (c *Coverage) Exhausted(options Options) error {
	outOfSteps := options.Steps > 0 && c.Steps >= options.Steps
	outOfTime := !options.Deadline.IsZero() && time.Now().After(options.Deadline)
	if outOfSteps || outOfTime {
		return ErrBudget
	}
	return nil
}

// close ends the work on one resource. unconfirmed counts the losses that were not reproduced.
func (c *Coverage) close(stopped error, unconfirmed int) {
	for _, e := range c.entries {
		if e.isTurnedDown() {
			e.refusals++
		}
	}
	switch {
	case stopped == nil:
	case unconfirmed > 0:
		c.Unfinished = fmt.Errorf("%w, with %d suspected losses not yet reproduced", stopped, unconfirmed)
	default:
		c.Unfinished = stopped
	}
}
