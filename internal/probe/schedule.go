package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/expand"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/probe/trial"
	"github.com/tfwitness/tfwitness/internal/provider/client"
)

var errUnknown = errors.New("tfwitness cannot evaluate all of its arguments")

// probeAllResources tests the arguments of each resource and then destroys that resource. It works on several resources
// at a time. A resource is handled only after all the resources that depend on it have been destroyed.
func (p *Probe) probeAllResources(ctx context.Context) {
	options := trial.Options{
		Steps: p.options.Steps, Settle: p.options.Settle, LongSettle: p.options.LongSettle,
		Shrink: p.options.BugReports, IsSecret: p.options.Secrets.AnySecretOrFragmentAppearsIn, Progress: p.reportProgress,
	}
	queue := newResourceProbeQueue(p.resources)
	done := make(chan *resource)
	for !queue.isEmpty() {
		if r := queue.nextReadyResource(); r != nil && len(queue.running) < p.options.Parallelism {
			queue.markStarted(r)
			options := options
			options.IsOutOfTime = p.budget.assignTimeShareTo(r, queue)
			go func() {
				p.probeAndDestroy(ctx, r, options)
				done <- r
			}()
			continue
		}
		queue.markFinished(<-done)
	}
}

func (p *Probe) probeAndDestroy(ctx context.Context, r *resource, options trial.Options) {
	if r.copy == nil {
		return
	}
	if coverage := p.coverages[r.Schema]; r.probed && r.problem == nil && coverage.ShouldProbeAnotherResourceOfSameType() {
		r.problem = parallel.RunRecoveringPanic(func() error {
			if err := cmp.Or(context.Cause(ctx), coverage.CheckBudget(options)); err != nil {
				return err
			}
			if err := p.createDependenciesAndEvaluateConfig(ctx, r); err != nil {
				return err
			}
			return r.createFallingBackToOriginalName(ctx, func() error {
				subject := trial.ResourceUnderTest{
					Copy:         r.copy,
					Config:       r.Config.Value,
					Ignored:      r.Resource.IgnoreChangesPaths(),
					ConfigValues: p.collectTestValuesFromUserConfig(r),
				}
				return trial.TryArgumentsOfResource(ctx, subject, coverage, options)
			})
		})
	}
	// If the destroy fails, the object is listed as left behind at the end of the run.
	_ = parallel.RunRecoveringPanic(r.copy.Destroy)
}

func (p *Probe) reportProgress(newlyTestedArgumentCount int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.progress.Settled += newlyTestedArgumentCount
	p.progress.Steps++
	p.options.Progress(p.progress)
}

// createDependenciesAndEvaluateConfig creates the resources that r depends on. It then evaluates r's configuration,
// using the attributes of those new objects for references, and gives a managed resource its random name.
func (p *Probe) createDependenciesAndEvaluateConfig(ctx context.Context, r *resource) error {
	if r.isEvaluated {
		return nil
	}
	for _, need := range r.needs {
		need.provided.Do(func() {
			need.problem = parallel.RunRecoveringPanic(func() error { return p.createAsDependency(ctx, need) })
		})
		if errors.Is(need.problem, trial.ErrBudget) {
			return need.problem
		} else if need.problem != nil {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("it needs %s", need.Address))
		}
	}
	config, err := p.module.EvaluateInstanceConfig(r.Instance, func(instance *expand.Instance) expand.ValueWithSensitivityMarks {
		if need := p.of[instance]; r.dependsOn(need) {
			return need.Config.ReplaceValueKeepingMarks(need.Object)
		}
		return expand.ValueWithSensitivityMarks{}
	})
	if err != nil {
		return err
	}
	r.Config = config.FillUnknownsFrom(r.planned)
	// Register the secrets in the resource's configuration for redaction. A secret may contain the name of a temporary
	// object, so first remove the random suffixes that the probe command added to such names. The suffixes must not be
	// treated as secret, because they have to be saved on disk so that a later run can find and destroy the objects.
	r.Config.ReplaceValueKeepingMarks(p.names.RestoreOriginalNamesInValue(r.Config.Value)).RegisterSecretsForRedaction(p.options.Secrets)
	if !r.Config.Value.IsWhollyKnown() {
		return errUnknown
	}
	if !r.isManaged() {
		r.Config.Value = ownership.PointDataSourceAtThrowawayDependencies(argument.NewTree(r.typeName(), r.Schema), r.Config.Value, r.managedDependencies())
	} else if err := r.useThrowawayConfigIfSafeToCreate(ctx, ownership.NewThrowawayConfig(r.asResourceBeforeRenaming(r.Config.Value), r.managedDependencies(), p.names)); err != nil {
		return err
	}
	r.isEvaluated = true
	return nil
}

// useThrowawayConfigIfSafeToCreate stores throwawayConfig, which has random names, as the configuration to create the
// resource from. It returns an error instead if creating the resource could touch an object that this run did not
// create.
func (r *resource) useThrowawayConfigIfSafeToCreate(ctx context.Context, throwawayConfig *ownership.ThrowawayConfig) error {
	if err := r.copy.ApproveConfigIfSafeToCreate(ctx, throwawayConfig); err != nil {
		return err
	}
	r.draft = throwawayConfig
	r.Config.Value = throwawayConfig.Config
	return nil
}

// createFallingBackToOriginalName calls create to create the resource with its random name. If the API rejects that
// name, and the resource lives inside another throw-away object, create is called again with the name that the user
// wrote. The original name is safe in that case, because a throw-away parent cannot contain anybody else's objects.
func (r *resource) createFallingBackToOriginalName(ctx context.Context, create func() error) error {
	err := create()
	if !errors.As(err, new(*client.DiagnosticsError)) || !r.draft.ErrorIsAboutRandomizedName(err.Error()) {
		return err
	}
	if !r.copy.HasParentObjectCreatedByThisRun() || r.useThrowawayConfigIfSafeToCreate(ctx, r.draft.WithoutRandomNameSuffix()) != nil {
		return fmt.Errorf("the API refused the name that its copy was given: %w", err)
	}
	return create()
}

func (r *resource) dependsOn(other *resource) bool {
	return slices.Contains(r.needs, other)
}

// createAsDependency creates a resource, or reads a data source, because a probed resource depends on it.
func (p *Probe) createAsDependency(ctx context.Context, r *resource) (err error) {
	if r.read {
		return nil
	}
	if err := p.createDependenciesAndEvaluateConfig(ctx, r); err != nil {
		return err
	}
	if p.budget.isSpent() {
		return trial.ErrBudget
	}
	if !r.isManaged() {
		if r.Object, err = r.account.ReadDataSource(ctx, r.typeName(), r.Config.Value); err == nil {
			p.options.Secrets.AddSensitiveAttributes(r.Schema, r.Object, false)
		}
		return err
	}
	err = r.createFallingBackToOriginalName(ctx, func() error {
		return r.copy.CreateWithoutReadingBack(ctx, r.copy.Tree.WithoutDestroyProtection(r.Config.Value, nil))
	})
	r.Object = r.copy.State()
	return err
}
