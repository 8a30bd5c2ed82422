package watch

import (
	"context"
	"errors"
	"fmt"

	"github.com/tfwitness/tfwitness/internal/base/memfile"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// PlanCaptureMode says whether tfwitness should capture the plan that Terraform makes, in order to explain
// it afterwards.
type PlanCaptureMode int

// These constants say whether tfwitness saves a copy of the plan that Terraform makes. With KeepNothing, it saves none.
const (
	KeepNothing PlanCaptureMode = iota
	// KeepIfHarmless makes tfwitness capture the plan by adding -out to Terraform's command line, but only where that
	// option has no side effects. For example, -out is not added with a remote backend. This mode is used when the user
	// runs an ordinary Terraform plan.
	KeepIfHarmless
	// KeepAlways captures the plan with any backend. This mode is used when tfwitness runs the plan only in order to
	// explain it.
	KeepAlways
)

// CapturedPlan is the plan that Terraform made during a run, captured so that it can be explained afterwards.
type CapturedPlan struct {
	// Err says why the plan could not be read. The other fields may then be empty.
	Err error
	// JSON is the output of `terraform show -json` for the plan. PreviousState is the state from before the refresh.
	// Both contain secrets in plain text.
	JSON, PreviousState []byte

	// Engine is the Terraform or OpenTofu executable that made the plan, and Invocation is its command line. If a
	// wrapper script was used, they describe the process that the wrapper started.
	Engine     engine.Engine
	Invocation engine.Invocation
	// Tree is the parsed configuration, and Providers are the providers that ran. They are set only if tfwitness
	// intercepted the run's provider calls.
	Tree      *config.ModuleTree
	Providers []*record.Provider
	// OmitsUnsavedNote is true if tfwitness added the -out option, which stops Terraform from printing its usual note
	// "You didn't use the -out option".
	OmitsUnsavedNote bool
}

// planCapturer captures the plan of one run, so that it can be explained afterwards. A nil pointer is valid,
// and captures nothing.
type planCapturer struct {
	// engine and invocation are the Terraform executable and command line that are expected to run. If the user runs a
	// wrapper script, they describe the process that the wrapper will start.
	engine     engine.Engine
	invocation engine.Invocation
	// ownFile is the in-memory file in which tfwitness has Terraform save the plan. It is nil if the user passed an
	// -out option, or if the plan cannot be captured.
	ownFile *memfile.File
	kept    CapturedPlan
	wasRead bool
}

// newPlanCapturer decides, before Terraform starts, in which file the plan will be saved. If the user passed no -out
// option, it adds one to options.Invocation that names an anonymous in-memory file.
func newPlanCapturer(ctx context.Context, options *Options) *planCapturer {
	if options.Keep == KeepNothing {
		return nil
	}
	k := &planCapturer{engine: options.Engine, invocation: options.Invocation}
	var err error
	if options.Engine.IsWrapperProgram() {
		if k.engine, k.invocation, err = options.Engine.ResolveEngineBehindWrapper(ctx, options.Invocation); err != nil {
			k.kept.Err = errors.New("tfwitness cannot reach the engine behind its wrapper")
			return k
		}
	}
	if k.invocation.FlagValue("out") != "" {
		return k
	}
	if options.Keep == KeepIfHarmless && k.invocation.Backend().MayRunRemotely() {
		k.kept.Err = errors.New("the plan may run remotely, where saving it makes another kind of run")
		return k
	}
	if k.ownFile, k.kept.Err = memfile.New(); k.kept.Err == nil {
		options.Invocation, k.kept.OmitsUnsavedNote = options.Invocation.WithOption("-out=" + k.ownFile.Path).WithoutPlanNextStepsAdvice()
	}
	return k
}

func (k *planCapturer) usesInMemoryPlanFile() bool { return k != nil && k.ownFile != nil }

// readSavedPlanAsJSON runs `terraform show -json` on the saved plan, and stores the output and the plan's previous
// state in k.kept.
func (k *planCapturer) readSavedPlanAsJSON(ctx context.Context, tool engine.Engine, in engine.Invocation) {
	k.wasRead = true
	k.kept.Engine = tool
	k.kept.Invocation = in
	file := in.AbsolutePath(in.FlagValue("out"))
	switch {
	case k.kept.Err != nil:
		return
	case k.usesInMemoryPlanFile():
		file = k.ownFile.Path
	case !in.IsFileRereadable(in.FlagValue("out")):
		k.kept.Err = errors.New("-out names a pipe or a device, which cannot be read back")
		return
	}
	var err error
	if k.kept.JSON, err = tool.ShowPlan(ctx, in, file); err != nil {
		k.kept.Err = fmt.Errorf("`show -json` failed: %w", err)
	}
	// Ignore the error: the previous state cannot be read from an encrypted plan. The only consequence is that the
	// previous results of data sources are not known.
	k.kept.PreviousState, _ = config.ReadPreRefreshStateFromSavedPlan(file)
}

// capturedPlanOrNil returns the captured plan, or nil if no plan was made or capturing was off.
func (k *planCapturer) capturedPlanOrNil() *CapturedPlan {
	if k == nil || !k.wasRead {
		return nil
	}
	return &k.kept
}

func (k *planCapturer) close() {
	if k.usesInMemoryPlanFile() {
		k.ownFile.Close()
	}
}
