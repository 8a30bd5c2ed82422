// Package testrun watches `terraform test`. A test destroys everything that it has created, so the resources of each run
// block are read back while the test is going on, before the next run or the clean-up gets to change them.
package testrun

import (
	"context"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/watch/examine"
)

// Observer examines each run of a test as soon as its apply has ended. It implements proxy.TestRunObserver.
type Observer struct {
	interrupted context.Context
	options     examine.Options
	// describeTest returns what all the runs have in common, and the test files. It is called once Terraform has connected.
	describeTest func() (examine.FinishedRun, []*config.TestFile)
	calls        *record.CallLog
	failures     *parallel.PanicRecorder
	// history carries what one run has applied over to the next. It is never written to disk.
	history *history.ApplyHistory

	mu     sync.Mutex
	common examine.FinishedRun
	blocks []*config.TestRun
	runs   []*observedRun
}

// observedRun is what the provider calls show of one run block. The calls of a clean-up that follows are counted to it too.
type observedRun struct {
	// firstCall is the position in the call log at which the run starts.
	firstCall int
	// continuesFile is true if objects from earlier runs still existed when the run started.
	continuesFile bool
	// hasFailed is true if a create or update failed. The engine then skips the rest of the file.
	hasFailed bool
	// wasCleanedUpFirst is true if the end of the run went unnoticed until the clean-up had destroyed its objects.
	wasCleanedUpFirst bool
	// writes holds the calls that created or updated an object, as far as they have been examined.
	writes []*record.Call
	// analysis is the result of reading the run's resources back, and tree is the module that was assumed for that. Both
	// are nil if the run has created and updated nothing.
	analysis *examine.FinishedRunAnalysis
	tree     *config.ModuleTree
	// fitsModule caches whether a module has resource blocks for all of the writes.
	fitsModule map[*config.ModuleTree]bool
}

// NewObserver returns an observer for a test that is about to start.
func NewObserver(
	interrupted context.Context,
	options examine.Options,
	calls *record.CallLog,
	failures *parallel.PanicRecorder,
	describeTest func() (examine.FinishedRun, []*config.TestFile),
) *Observer {
	// A progress line would be mixed up with the test's own output.
	options.Progress = nil
	return &Observer{
		interrupted: interrupted, options: options, describeTest: describeTest, calls: calls, failures: failures,
		history: history.Open(history.FileLocation{}),
	}
}

// RunStartedAt notes that the calls from the given time on belong to another run block.
func (o *Observer) RunStartedAt(start time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	earlier := slices.DeleteFunc(o.calls.Calls(), func(call *record.Call) bool { return !call.Start.Before(start) })
	if len(o.runs) > 0 {
		previous := o.runs[len(o.runs)-1]
		previous.hasFailed = slices.ContainsFunc(earlier[previous.firstCall:], func(call *record.Call) bool {
			return call.Failed && call.RPC == protocol.Apply && !call.DestroysObject()
		})
	}
	o.runs = append(o.runs, &observedRun{firstCall: len(earlier), continuesFile: countExistingObjects(earlier) > 0})
}

// WasWrittenSince reports whether a create or update since the given time returned the object that a state holds as this JSON.
func (o *Observer) WasWrittenSince(since time.Time, typeName string, stateJSON []byte) bool {
	return slices.ContainsFunc(o.calls.Calls(), func(call *record.Call) bool {
		if call.RPC != protocol.Apply || call.Type != typeName || call.Start.Before(since) || call.Result == nil {
			return false
		}
		written, err := call.DecodeValues()
		if err != nil {
			return false
		}
		stored, err := ctyjson.Unmarshal(stateJSON, written.Schema.Type)
		return err == nil && stored.RawEquals(cty.UnknownAsNull(written.Result))
	})
}

func countExistingObjects(calls []*record.Call) (count int) {
	for _, call := range calls {
		switch {
		case call.RPC != protocol.Apply:
		case call.Prior == nil && call.Result != nil:
			count++
		case call.Prior != nil && call.Result == nil && !call.Failed:
			count--
		}
	}
	return count
}

// ApplyHasEnded reads back the resources that the current run has created or updated, unless that has been done.
func (o *Observer) ApplyHasEnded() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.failures.RunAndRecordPanic(o.examineCurrentRun)
}

func (o *Observer) examineCurrentRun() {
	if len(o.runs) == 0 {
		o.runs = append(o.runs, &observedRun{})
	}
	run := o.runs[len(o.runs)-1]
	calls := o.calls.Calls()[run.firstCall:]
	writes := slices.DeleteFunc(slices.Clone(calls), func(call *record.Call) bool { return call.RPC != protocol.Apply || call.DestroysObject() })
	if len(writes) == len(run.writes) {
		return
	}
	// Leave out the calls after the last change, since they may be those of the clean-up's plan.
	for calls[len(calls)-1].RPC != protocol.Apply {
		calls = calls[:len(calls)-1]
	}
	o.loadTestOnce()
	run.writes, run.fitsModule = writes, map[*config.ModuleTree]bool{}
	run.wasCleanedUpFirst = countExistingObjects(o.calls.Calls()) == 0 && calls[len(calls)-1].DestroysObject()
	candidates := matchRunsToBlocks(o.runs, o.blocks, testIsGoingOn)[len(o.runs)-1]
	if len(candidates) == 0 || run.wasCleanedUpFirst {
		return
	}

	finished := o.common
	finished.Invocation.Command = "apply"
	finished.Tree, run.tree = candidates[0].Tree, candidates[0].Tree
	finished.Calls = o.calls.WithOnly(calls)
	finished.Started = calls[0].Start
	finished.Succeeded = !slices.ContainsFunc(calls, func(call *record.Call) bool { return call.Failed })
	finished.History = o.history
	// A test keeps its state in memory, so the resources are identified by their blocks alone.
	finished.PullState = func(context.Context) ([]byte, error) { return nil, fs.ErrNotExist }
	run.analysis = examine.AnalyzeFinishedRun(o.interrupted, finished, o.options)
}

func (o *Observer) loadTestOnce() {
	if o.common.Calls != nil {
		return
	}
	var files []*config.TestFile
	o.common, files = o.describeTest()
	for _, file := range files {
		o.blocks = append(o.blocks, file.Runs...)
	}
	markVariablesGivenSecrets(o.blocks, o.common.Tree)
}
