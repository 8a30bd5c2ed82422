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

// Keep says whether the plan that the engine makes is wanted afterwards.
type Keep int

// The choices.
const (
	KeepNothing Keep = iota
	// KeepIfHarmless is for a plan that the user runs anyway. It is saved only if that cannot change how the run ends.
	KeepIfHarmless
	// KeepAlways is for a plan that is made only to be explained.
	KeepAlways
)

// KeptPlan is the plan that a run made.
type KeptPlan struct {
	// Err says why the plan could not be read. The other fields may then be empty.
	Err error
	// JSON is what `show -json` printed. Like PreviousState, the state before the refresh, it holds every secret.
	JSON, PreviousState []byte

	// Engine and Invocation are the engine that made the plan and its command, without any wrapper.
	Engine     engine.Engine
	Invocation engine.Invocation
	// Tree and Providers are set if the run was watched.
	Tree      *config.Tree
	Providers []*record.Provider
	// OmitsUnsavedNote is set if the engine left out its closing note that the plan was not saved.
	OmitsUnsavedNote bool
}

// planKeeper gets the plan of one run. A nil planKeeper keeps nothing.
type planKeeper struct {
	// engine and invocation are what is expected to run behind any wrapper.
	engine     engine.Engine
	invocation engine.Invocation
	// ownFile is nil if the user saves the plan with -out, or if it cannot be kept.
	ownFile *memfile.File
	kept    KeptPlan
	wasRead bool
}

// newPlanKeeper decides, before the engine starts, where the plan will be. Unless the user saves it, it adds an
// -out option for a nameless file to options.Invocation.
func newPlanKeeper(ctx context.Context, options *Options) *planKeeper {
	if options.Keep == KeepNothing {
		return nil
	}
	k := &planKeeper{engine: options.Engine, invocation: options.Invocation}
	var err error
	if options.Engine.IsWrapper() {
		if k.engine, k.invocation, err = options.Engine.ResolveEngineBehindWrapper(ctx, options.Invocation); err != nil {
			k.kept.Err = errors.New("tfwitness cannot reach the engine behind its wrapper")
			return k
		}
	}
	if k.invocation.Value("out") != "" {
		return k
	}
	if options.Keep == KeepIfHarmless && k.invocation.Backend().MayRunRemotely() {
		k.kept.Err = errors.New("the plan may run remotely, where saving it makes another kind of run")
		return k
	}
	if k.ownFile, k.kept.Err = memfile.New(); k.kept.Err == nil {
		options.Invocation, k.kept.OmitsUnsavedNote = options.Invocation.WithOption("-out=" + k.ownFile.Path).WithoutNextSteps()
	}
	return k
}

func (k *planKeeper) hasOwnFile() bool { return k != nil && k.ownFile != nil }

// read has the engine print the plan that it has saved.
func (k *planKeeper) read(ctx context.Context, tool engine.Engine, in engine.Invocation) {
	k.wasRead = true
	k.kept.Engine = tool
	k.kept.Invocation = in
	file := in.AbsolutePath(in.Value("out"))
	switch {
	case k.kept.Err != nil:
		return
	case k.hasOwnFile():
		file = k.ownFile.Path
	case !in.CanReadAgain(in.Value("out")):
		k.kept.Err = errors.New("-out names a pipe or a device, which cannot be read back")
		return
	}
	var err error
	if k.kept.JSON, err = tool.ShowPlan(ctx, in, file); err != nil {
		k.kept.Err = fmt.Errorf("`show -json` failed: %w", err)
	}
	// An encrypted plan does not give its previous state. Less can then be said of data sources.
	k.kept.PreviousState, _ = config.PlanPreviousState(file)
}

// result returns nil if the engine made no plan.
func (k *planKeeper) result() *KeptPlan {
	if k == nil || !k.wasRead {
		return nil
	}
	return &k.kept
}

func (k *planKeeper) close() {
	if k.hasOwnFile() {
		k.ownFile.Close()
	}
}
