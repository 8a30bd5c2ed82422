// Package probe finds provider bugs that cause no error, such as an argument that is accepted but never applied. It
// does so by trying every optional argument on throw-away copies of a root module's resources. It first runs
// `terraform plan` once, to learn which configuration each provider receives. Its subpackages do the rest:
//
//	expand    evaluates each resource's configuration from the objects that it depends on
//	ownership gives each throw-away object a random name, and keeps the probe away from existing objects
//	trial     tries one resource's arguments, with values from package argument
//	sandbox   creates, checks and destroys the objects, and keeps a record of them on disk
//	writeup   turns the faults into findings and bug reports
package probe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/judge/verify"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/expand"
	"github.com/tfwitness/tfwitness/internal/probe/journal"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
	"github.com/tfwitness/tfwitness/internal/probe/trial"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// ErrInterrupted is the cancellation cause of the context passed to Probe.Run when the process receives an
// interrupt signal.
var ErrInterrupted = errors.New("the probe was interrupted")

// MaxInstances is the largest number of resource instances that a probed configuration may have. A larger configuration
// probably describes real infrastructure, and not a test setup.
const MaxInstances = 500

// Options holds the user's settings for one run of the probe command.
type Options struct {
	// Skip holds glob patterns for what must not be probed: resource types, resource addresses, or arguments such
	// as vault_mount.options.
	Skip []string
	// ProbedElsewhere holds resource types that another root module is for. Here they are only created as dependencies.
	ProbedElsewhere []string
	// Steps is the most creates and updates to spend on each resource type, and Time is the time limit for the
	// whole run. Zero means no limit.
	Steps int
	Time  time.Duration
	// Parallelism is how many resources are probed at once.
	Parallelism int
	// Settle is how long to wait for an eventually consistent API to return a newly written value, before concluding
	// that the value did not take effect. LongSettle is a second, longer wait for a value that is still missing after
	// Settle. The longer wait is skipped once the API has proved to be fast.
	Settle, LongSettle time.Duration
	Limits             sandbox.TimeLimits

	ShowValues, BugReports bool
	Secrets                *redact.Secrets
	// JournalDir is the folder where the probe command records the objects that it creates, with one subfolder for each
	// root module.
	JournalDir string
	// Progress is called after each create or update. Calls never overlap.
	Progress func(Progress)
}

// Progress holds the counters that show how much of the probe command's work is done.
type Progress struct {
	// Settled is the number of optional arguments that have a test result so far, and Arguments is the total number of
	// optional arguments. Steps is the number of creates and updates made so far.
	Settled, Arguments, Steps int
}

// Probe is one run of the probe command. It creates and changes nothing until Run is called.
type Probe struct {
	options Options
	plan    *RecordedTerraformPlan
	module  *expand.ExpandedRootModule
	*resourceToProviderCallMatcher
	names   *ownership.RandomNameGenerator
	journal *journal.Journal
	budget  *timeBudget
	// coverages records which arguments of each probed resource type have been tried. The key is the type's schema.
	coverages map[*protocol.BlockSchema]*trial.ArgumentTestCoverage

	mu       sync.Mutex
	progress Progress
}

// Prepare returns a Probe that has worked out which resources to create, but has not created any yet. The caller must
// call Close on the Probe when done with it.
func Prepare(plan *RecordedTerraformPlan, options Options) (*Probe, error) {
	m, err := newResourceToProviderCallMatcher(plan)
	if err != nil {
		return nil, err
	}
	if len(m.calls) > MaxInstances {
		return nil, fmt.Errorf("the configuration has %d resources, and the limit is %d; a few of each type are enough", len(m.calls), MaxInstances)
	}
	p := &Probe{options: options, plan: plan, resourceToProviderCallMatcher: m, coverages: map[*protocol.BlockSchema]*trial.ArgumentTestCoverage{}}
	p.budget = &timeBudget{parallelism: options.Parallelism}
	p.options.Limits.TimeLeft = p.budget.timeLeft
	p.module, err = expand.EvaluateRootModule(plan.Tree, expand.Options{
		Invocation: plan.Invocation, Schema: m.lookUpSchema, Planned: m.addResourceAndMatchToProviderCall,
		Engine: funcs.EngineRelease{Dialect: engine.DialectOf(plan.Engine.Name), Version: func() string { return plan.Engine.Version }},
	})
	if err != nil {
		return nil, err
	}
	p.registerConfiguredSecretsForRedaction()
	if p.journal, err = journal.Open(options.JournalDir, plan.Invocation.Root, options.Secrets, p.allStringsInConfiguration()); err != nil {
		return nil, err
	}
	p.names = ownership.NewRandomNameGenerator(options.Secrets.AnySecretOrFragmentAppearsIn)
	p.prepareConfigsOfThrowawayCopies()
	p.selectResourcesAndDependenciesToCreate()
	return p, nil
}

// Close stops the provider processes, and unlocks the journal of created objects.
func (p *Probe) Close() {
	for _, a := range p.accounts {
		a.Close()
	}
	p.journal.Close()
}

func (p *Probe) registerConfiguredSecretsForRedaction() {
	secrets := p.options.Secrets
	secrets.AddFromEnvironment(p.plan.Invocation.Env)
	p.module.RegisterSecretsForRedaction(secrets)
	for _, a := range p.accounts {
		// Register the secret values in the provider's configuration for redaction. Passing true also registers
		// arguments with names like "token", because many providers do not mark their credentials as sensitive.
		secrets.AddSensitiveAttributes(p.lookUpSchema(a.Provider.Source, protocol.ProviderConfig, ""), a.config, true)
	}
	for _, r := range p.resources {
		r.Planned.RegisterSecretsForRedaction(secrets)
		r.Instance.Provider.RegisterSecretsForRedaction(secrets)
		if r.read {
			secrets.AddSensitiveAttributes(r.Schema, r.Object, false)
		}
	}
}

// allStringsInConfiguration returns every string in the input variables and in the planned resource configurations. The
// strings are used to recognize secrets inside an object's id, before that id is saved on disk.
//
// For a string such as "logs/app.txt", the result also includes the parts "logs/" and ".txt". Only those parts would
// appear unchanged in an id, because the probe command renames such an object to "logs/apptfwkqzhmrx.txt".
func (p *Probe) allStringsInConfiguration() []string {
	values := slices.Collect(maps.Values(p.module.Variables))
	for _, r := range p.resources {
		values = append(values, r.planned)
	}
	var texts []string
	for _, value := range values {
		for _, text := range compare.StringsIn(value) {
			before, _, after := ownership.SplitNameForRandomSuffix(text)
			texts = append(texts, text, before, after)
		}
	}
	return texts
}

func (p *Probe) isOnSkipList(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return verify.MatchesSkipPattern(p.options.Skip, name) || slices.Contains(p.options.Skip, name)
	})
}

var errSkipped = errors.New("it is on the skip list")

// selectResourcesAndDependenciesToCreate decides which resources are probed, and which are created only as dependencies of
// probed ones.
func (p *Probe) selectResourcesAndDependenciesToCreate() {
	wanted := map[*resource]bool{}
	for _, r := range slices.Backward(p.resources) {
		r.probed = r.isManaged() && r.problem == nil && !p.isOnSkipList(r.typeName(), r.Address, addrs.WithoutIndexesAndKeys(r.Address))
		r.probed = r.probed && !slices.Contains(p.options.ProbedElsewhere, r.typeName())
		for _, need := range r.needs {
			wanted[need] = wanted[need] || r.probed || wanted[r]
		}
	}
	for _, r := range p.resources {
		isCreated := r.probed || wanted[r]
		if !r.isManaged() || !isCreated {
			continue
		}
		r.copy = sandbox.NewThrowawayResource(r.Address, r.resourceType.Tree, r.account, p.journal, p.options.Limits)
		r.copy.CollectSecrets = func(config, object cty.Value) { p.registerGeneratedSecretsForRedaction(r.Schema, config, object) }
		if r.probed && p.coverages[r.Schema] == nil {
			coverage := trial.NewArgumentTestCoverage(r.resourceType.Tree, func(a *argument.Argument) bool { return p.isOnSkipList(r.typeName() + "." + a.Name) })
			p.coverages[r.Schema] = coverage
			p.progress.Arguments += len(coverage.Optional)
		}
	}
}

// registerGeneratedSecretsForRedaction adds the sensitive values that a provider generated for an object, such as a new
// password, to the secrets that are hidden in all output. It skips values that came from the resource's configuration.
// Those are either the user's own secrets, which are hidden already, or harmless test values.
func (p *Probe) registerGeneratedSecretsForRedaction(schema *protocol.BlockSchema, config, object cty.Value) {
	if !schema.HasSecretField() {
		return
	}
	written := map[string]bool{}
	for _, leaf := range compare.PrimitiveLeaves(config) {
		written[compare.PrimitiveAsString(leaf)] = true
	}
	for at, leaf := range compare.PrimitiveLeaves(object) {
		text := compare.PrimitiveAsString(leaf)
		if slices.ContainsFunc(schema.FieldsAlongPath(at), (*protocol.AttributeOrBlockSchema).IsSecret) && !written[text] &&
			!argument.ContainsProbeGeneratedText(text) {
			// A generated secret may contain the copy's name, as a connection URL does. The random letters in that name must
			// not count as secret, because the journal stores them so that a later run can find the object. So the parts of
			// the secret are registered without those letters, and the secret as it is only as a whole.
			p.options.Secrets.Add(p.names.RestoreOriginalNames(text))
			p.options.Secrets.AddSecretWithoutMaskingSubstrings(text)
		}
	}
}

// Run destroys what earlier runs left behind, probes the resources, and destroys everything that it created. When
// ctx ends it stops trying arguments, but still cleans up.
func (p *Probe) Run(ctx context.Context) RunResult {
	p.budget.start(p.options.Time)
	left, removed := p.destroyLeftoversOfEarlierRuns()
	p.probeAllResources(ctx)
	for _, r := range slices.Backward(p.resources) {
		if r.copy != nil {
			left = append(left, p.objectsThatMayStillExist(r.copy)...)
		}
	}
	return p.buildResult(left, removed, context.Cause(ctx))
}
