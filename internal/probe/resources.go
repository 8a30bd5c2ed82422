package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/probe/expand"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
	"github.com/tfwitness/tfwitness/internal/probe/writeup"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

var (
	errNotPlanned     = errors.New("the engine's plan has no resource like it")
	errWhichAccount   = errors.New("tfwitness cannot tell which configuration of its provider it uses")
	errAccountUnknown = errors.New("the configuration of its provider is not known until something is created")
)

// resource is one instance of a managed resource or a data source.
type resource struct {
	writeup.ProbedResource
	account *sandbox.ProviderAccount
	needs   []*resource
	// literalNeeds holds the resources that this resource depends on without a Terraform reference, because it
	// hard-codes their names, as in `database = "orders"`.
	literalNeeds []*resource
	// position is the resource's index in the list of all resources. That list is in source order, except that each
	// resource comes after the resources that it refers to.
	position int
	// planned is the resource's configuration as Terraform sent it to the provider during the plan. It is null if no
	// such provider call was found.
	planned cty.Value
	// read is true for a data source that Terraform already read during the plan.
	read bool
	// plannedObject is the object that Terraform planned for the resource, or read for the data source. It may be an
	// unknown value.
	plannedObject cty.Value
	// problem is the reason why the resource cannot be created or why creating it failed. It is nil if there is no
	// such reason.
	problem error

	// resourceType tells which of the resource's arguments hold its own name, and which refer to other objects. It is
	// nil for a data source, and for a resource whose configuration cannot be evaluated.
	resourceType *ownership.ArgumentClassifier
	// draft is the configuration for the temporary copy of the resource, in which random names replace the real ones.
	// It is nil for a data source, and for a resource whose configuration cannot be evaluated.
	draft *ownership.ThrowawayConfig
	// writtenNames holds the object's names as the user wrote them, without the random suffix.
	writtenNames []string

	// probed is true if the resource's arguments are to be tested. It is false if the resource is created only because
	// a tested resource depends on it, or is not created at all.
	probed bool
	// copy creates, updates and destroys the temporary remote object that stands in for this resource. It is nil if the
	// probe command does not create the resource.
	copy *sandbox.ThrowawayResource
	// provided makes sure that the resource is created only once, however many resources depend on it.
	provided sync.Once
	// isEvaluated is true once the resource's dependencies have been created, and the expressions in its configuration
	// have been evaluated with their attributes. For a managed resource, it also means that creating the resource from
	// that configuration cannot affect an existing object.
	isEvaluated bool
}

func (r *resource) isManaged() bool { return r.Resource.Mode == addrs.Managed }

func (r *resource) typeName() string { return r.Resource.Type }

// configuredProviderAccount is one configuration of a provider, such as aws.west, together with the argument values that
// Terraform used to configure the provider during the plan.
type configuredProviderAccount struct {
	*sandbox.ProviderAccount
	config cty.Value
	// target holds the provider settings that select the server or account to write to.
	target []providerSetting
}

// resourceToProviderCallMatcher pairs each resource instance that tfwitness evaluated with the provider call that Terraform
// made for that instance during the plan. The matching call shows which provider configuration to create the resource
// with. A resource without a matching call is never created.
type resourceToProviderCallMatcher struct {
	plan     *RecordedTerraformPlan
	accounts []*configuredProviderAccount
	// calls holds the provider calls in which Terraform planned a resource or read a data source.
	calls     []providerCallDuringPlan
	resources []*resource
	of        map[*expand.Instance]*resource
}

type providerCallDuringPlan struct {
	*record.Call
	values  record.DecodedCallValues
	account *configuredProviderAccount
}

func newResourceToProviderCallMatcher(plan *RecordedTerraformPlan) (*resourceToProviderCallMatcher, error) {
	m := &resourceToProviderCallMatcher{plan: plan, of: map[*expand.Instance]*resource{}}
	configured := map[*record.ProviderProcess]*configuredProviderAccount{}
	for _, call := range plan.Calls {
		provider, served := plan.Providers[call.Instance.Provider.Source]
		if call.Failed || !served {
			continue
		}
		values, err := call.DecodeValues()
		if err != nil {
			return nil, err
		}
		switch call.RPC {
		case protocol.Configure:
			configured[call.Instance] = m.findOrAddAccountForProviderConfig(provider, values)
		case protocol.Plan, protocol.ReadDataSource:
			if a := configured[call.Instance]; a != nil {
				m.calls = append(m.calls, providerCallDuringPlan{call, values, a})
			}
		}
	}
	return m, nil
}

func (m *resourceToProviderCallMatcher) findOrAddAccountForProviderConfig(provider InstalledProvider, providerConfig record.DecodedCallValues) *configuredProviderAccount {
	if i := slices.IndexFunc(m.accounts, func(a *configuredProviderAccount) bool {
		return a.Provider == provider.Provider && a.config.RawEquals(providerConfig.Config)
	}); i >= 0 {
		return m.accounts[i]
	}
	a := &configuredProviderAccount{config: providerConfig.Config, ProviderAccount: &sandbox.ProviderAccount{
		Provider: provider.Provider, Identity: identifyAccountAndCredentials(provider.Type(), providerConfig, m.plan.Invocation.Env),
		Start: func(ctx context.Context) (client.Client, func(), error) {
			calls, stop, err := provider.Start(ctx)
			if err != nil {
				return calls, nil, err
			}
			if err = calls.Configure(ctx, m.plan.Engine.Version, providerConfig.Config); err != nil {
				stop()
			}
			return calls, stop, err
		},
	}}
	a.target = settingsThatSelectServerOrAccount(provider.Type(), providerConfig, m.plan.Invocation.Env)
	m.accounts = append(m.accounts, a)
	return a
}

func (m *resourceToProviderCallMatcher) lookUpSchema(providerSource string, mode protocol.SchemaKind, typeName string) *protocol.BlockSchema {
	provider, served := m.plan.Providers[providerSource]
	if !served {
		return nil
	}
	schemas, err := provider.Schemas()
	if err != nil {
		return nil
	}
	block, _ := schemas.SchemaOfType(mode, typeName)
	return block
}

// addResourceAndMatchToProviderCall records a resource instance and finds the matching provider call in Terraform's
// plan. It returns the object that Terraform planned or read for the instance.
func (m *resourceToProviderCallMatcher) addResourceAndMatchToProviderCall(instance *expand.Instance) (plannedObject cty.Value) {
	r := &resource{ProbedResource: writeup.ProbedResource{Instance: instance, Object: cty.DynamicVal}, planned: compare.Absent, problem: instance.Err}
	r.position = len(m.resources)
	m.resources, m.of[instance] = append(m.resources, r), r
	result := cty.DynamicVal
	if r.problem == nil {
		result, r.problem = m.matchResourceToProviderCall(r)
	}
	r.plannedObject = result
	if instance.Protection != "" {
		r.problem = fmt.Errorf("it has %s", instance.Protection)
	}
	for _, need := range instance.Needs {
		m.addDependency(r, m.of[need])
	}
	return result
}

func (m *resourceToProviderCallMatcher) addDependency(r, dependency *resource) {
	switch {
	case dependency.Resource.Provider == config.BuiltInProvider:
		// The dependency is a built-in resource such as terraform_data, which has no remote object and so need not be
		// created. Skip over it, by making resource r depend on everything that the built-in resource depends on.
		for _, further := range dependency.needs {
			m.addDependency(r, further)
		}
	case dependency.problem != nil:
		r.problem = cmp.Or(r.problem, fmt.Errorf("it needs %s", dependency.Address))
	case !slices.Contains(r.needs, dependency):
		r.needs = append(r.needs, dependency)
		r.Needs = append(r.Needs, &dependency.ProbedResource)
	}
}

func (m *resourceToProviderCallMatcher) matchResourceToProviderCall(r *resource) (plannedObject cty.Value, err error) {
	block, own := r.Resource, r.Instance.Provider
	calls := slices.DeleteFunc(slices.Clone(m.calls), func(c providerCallDuringPlan) bool {
		return c.Type != block.Type || c.ResourceMode() != block.ProviderSchemaKind() || c.account.Provider.Source != block.Provider ||
			!compare.EqualIgnoringUnknownAndEmpty(r.Planned.Value, c.values.Config)
	})
	// Every managed resource must have a matching provider call in the plan. A data source may have none, because
	// Terraform postpones reading a data source that depends on a pending change.
	if len(calls) == 0 && r.isManaged() {
		return cty.DynamicVal, errNotPlanned
	}
	accounts := slices.DeleteFunc(slices.Clone(m.accounts), func(a *configuredProviderAccount) bool {
		made := len(calls) == 0 || slices.ContainsFunc(calls, func(c providerCallDuringPlan) bool { return c.account == a })
		return !made || a.Provider.Source != block.Provider || !compare.EqualIgnoringUnknownAndEmpty(own.Value, a.config)
	})
	if exact := slices.IndexFunc(accounts, func(a *configuredProviderAccount) bool { return compare.Equal(own.Value, a.config) }); exact >= 0 {
		accounts = accounts[exact : exact+1]
	}
	switch {
	case len(accounts) != 1:
		return cty.DynamicVal, errWhichAccount
	case !accounts[0].config.IsWhollyKnown():
		return cty.DynamicVal, errAccountUnknown
	}
	a := accounts[0]
	a.Name = cmp.Or(a.Name, own.Name)
	r.account = a.ProviderAccount
	r.ProviderValue = a.config
	r.Provider = finding.ProgramNameAndVersion{Name: a.Provider.Source, Version: a.Provider.Version}
	if schemas, err := a.Provider.Schemas(); err == nil {
		r.Protocol = schemas.Version
	}
	r.Instance.Provider.ValueWithSensitivityMarks = own.FillUnknownsFrom(a.config)

	calls = slices.DeleteFunc(calls, func(c providerCallDuringPlan) bool { return c.account != a })
	if exact := slices.IndexFunc(calls, func(c providerCallDuringPlan) bool { return c.values.Config.RawEquals(r.Planned.Value) }); exact >= 0 {
		calls = calls[exact : exact+1]
	}
	// calls holds the provider calls from Terraform's plan that could belong to this resource. Return an unknown value
	// if there are none. Do the same if the calls have different configurations, because tfwitness then cannot tell
	// which call is the right one.
	if len(calls) == 0 || slices.ContainsFunc(calls, func(c providerCallDuringPlan) bool { return !c.values.Config.RawEquals(calls[0].values.Config) }) {
		return cty.DynamicVal, nil
	}
	r.planned, r.Planned = calls[0].values.Config, r.Planned.FillUnknownsFrom(calls[0].values.Config)
	r.read = !r.isManaged()
	if r.read {
		r.Config, r.Object = r.Planned, calls[0].values.Result
	}
	return calls[0].values.Result, nil
}
