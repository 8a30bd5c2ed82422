// Package secrets collects the secret values of a Terraform run, so that they can be kept out of reports. It reads the
// configuration files to learn which arguments depend on something sensitive. It then takes the values of those
// arguments from the recorded provider calls, which works no matter how the variables were supplied.
package secrets

import (
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/graph"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
)

// minOldValue is the minimum length at which an argument's previous value is treated as a possible secret, and
// removed from messages. A shorter one is too likely to be an ordinary word.
const minOldValue = 8

// Collector finds the secret values of one run and adds them to a redact.Secrets. That takes a lot of decoding, so
// it is used only when there is something to print. It is not safe for concurrent use.
type Collector struct {
	// Sensitivity tells which expressions in the configuration depend on a secret.
	Sensitivity *graph.SecretDependencyChecker
	// Doubt tells which expressions in the configuration may depend on a secret. Unlike the Sensitivity field, it also
	// treats every output of terraform_remote_state as secret, because tfwitness cannot see whether those outputs
	// are sensitive.
	Doubt *graph.SecretDependencyChecker
	// StateIsUnchanged is true if the run was a plan, which does not write the Terraform state. The state then still
	// records which of the resources' previous values are sensitive.
	StateIsUnchanged bool

	into    *redact.Secrets
	tree    *config.ModuleTree
	origins *origin.CallToResourceResolver
	// mayBeTainted caches, for each argument of a resource type, whether it depends on a secret in any block of
	// that type.
	mayBeTainted map[resourceTypeField]bool
	taintedField map[blockFieldKey]bool
	described    map[*record.Call]bool
	// isPlainTextOfSource returns a function that reports whether a text is written in the source, and is not made sensitive there.
	isPlainTextOfSource func() func(text string) bool
}

// resourceTypeField identifies one top-level field of a resource type's schema. An empty name means all its fields.
type resourceTypeField struct {
	schema *protocol.BlockSchema
	name   string
}

type blockFieldKey struct {
	module *config.Module
	block  hcl.Range
	name   string
}

// NewCollector returns a Collector that adds the secrets it finds to the set named destination. The schemas of the
// resources are taken from providers.
func NewCollector(destination *redact.Secrets, tree *config.ModuleTree, origins *origin.CallToResourceResolver, providers []*record.Provider) *Collector {
	sensitivity := graph.NewSecretDependencyChecker(tree, func(resource *config.Resource) *protocol.BlockSchema { return schemaOfResource(resource, providers) })
	sensitivity.NamesSecret = redact.NamesSuggestCredential
	doubt := graph.NewSecretDependencyChecker(tree, func(resource *config.Resource) *protocol.BlockSchema {
		if resource.Type == "terraform_remote_state" {
			return nil
		}
		return schemaOfResource(resource, providers)
	})
	return &Collector{
		Sensitivity: sensitivity, Doubt: doubt,
		into: destination, tree: tree, origins: origins,
		mayBeTainted: map[resourceTypeField]bool{}, taintedField: map[blockFieldKey]bool{}, described: map[*record.Call]bool{},
		isPlainTextOfSource: sync.OnceValue(func() func(string) bool {
			for _, file := range tree.Files {
				if config.CallsSensitiveFunction(file.Bytes) {
					return func(string) bool { return false }
				}
			}
			return tree.NewSourceTextSearchFunc()
		}),
	}
}

// schemaOfResource returns a resource's schema, or nil if tfwitness did not run the resource's provider. For the
// built-in types terraform_data and terraform_remote_state, it returns a hand-written schema.
func schemaOfResource(resource *config.Resource, providers []*record.Provider) *protocol.BlockSchema {
	for _, provider := range providers {
		if schemas, err := provider.Schemas(); err == nil && provider.Source == resource.Provider {
			block, _ := schemas.SchemaOfType(resource.ProviderSchemaKind(), resource.Type)
			return block
		}
	}
	anyValue := func(name string) *protocol.AttributeOrBlockSchema {
		return &protocol.AttributeOrBlockSchema{Name: name, Type: cty.DynamicPseudoType}
	}
	switch resource.Type {
	case "terraform_data":
		// Leave the output attribute out of terraform_data's schema. That attribute is a copy of input, so it is secret
		// exactly when input is.
		return protocol.NewBlockSchema(anyValue("input"), anyValue("triggers_replace"))
	case "terraform_remote_state":
		return protocol.NewBlockSchema(anyValue("defaults"))
	default:
		return nil
	}
}

// CollectFromProviderCalls collects the values in the provider calls that the schema marks sensitive, or whose
// expressions depend on a secret.
func (c *Collector) CollectFromProviderCalls(calls []*record.Call) {
	type values struct{ config, prior, result *pb.DynamicValue }
	seen := map[values]bool{}
	for _, call := range calls {
		if key := (values{call.Config, call.Prior, call.Result}); !seen[key] {
			seen[key] = true
			// Ignore a call that cannot be decoded. Its values are never shown, and the other calls' secrets must
			// still be collected.
			_ = parallel.RunRecoveringPanic(func() error { return c.collectFromProviderCall(call) })
		}
	}
}

func (c *Collector) collectFromProviderCall(call *record.Call) error {
	schema, err := call.Schema()
	if err != nil {
		return err
	}
	mode := call.ResourceMode()
	// Many providers do not mark their own credentials as sensitive. So in provider and ephemeral blocks, also
	// treat arguments named like credentials as secret.
	holdsCredentials := mode == protocol.ProviderConfig || mode == protocol.Ephemeral
	if !holdsCredentials && !c.anyBlockDependsOnSecret(call, resourceTypeField{schema: schema}) {
		return nil
	}
	values, err := call.DecodeValues()
	if err != nil {
		return err
	}
	for _, object := range []cty.Value{values.Config, values.Prior, values.Result} {
		c.into.AddSensitiveAttributes(schema, object, holdsCredentials, values.Prior, values.Result)
	}
	if mode == protocol.Ephemeral && !values.Result.IsNull() {
		// Everything that an ephemeral resource computes is secret, whether or not it is marked sensitive.
		for _, field := range schema.Fields {
			if field.Computed {
				c.into.AddAllValuesAndMapKeysAsSecrets(values.Result.GetAttr(field.Name))
			}
		}
	}
	if !values.Config.IsNull() {
		c.addValuesDerivedFromSecrets(call, values)
	}
	return nil
}

func (c *Collector) anyBlockDependsOnSecret(call *record.Call, field resourceTypeField) bool {
	if _, known := c.mayBeTainted[field]; !known {
		blocks := c.origins.BlocksOfSameType(call)
		c.mayBeTainted[field] = len(blocks) == 0 || slices.ContainsFunc(blocks, func(block origin.ResourceBlock) bool {
			return c.Sensitivity.FieldDependsOnSecret(block.ScopeForResolvingReferences(), block.Body, field.schema, field.name)
		})
	}
	return c.mayBeTainted[field]
}

// resourceOrProviderBlock is a resource, data, ephemeral or provider block.
type resourceOrProviderBlock struct {
	scope  graph.ReferenceScope
	header hcl.Range
	body   hcl.Body
	locate func(*protocol.BlockSchema, cty.Value, cty.Path) config.ArgumentLocation
}

// possibleBlocksOfCall returns the resource or provider blocks that a call's configuration may have come from.
func (c *Collector) possibleBlocksOfCall(call *record.Call, values record.DecodedCallValues) []resourceOrProviderBlock {
	var sources []resourceOrProviderBlock
	if call.ResourceMode() != protocol.ProviderConfig {
		for _, block := range c.origins.ResourcesOfCall(call).Blocks {
			sources = append(sources, resourceOrProviderBlock{block.ScopeForResolvingReferences(), block.DeclRange, block.Body, block.LocateArgument})
		}
		return sources
	}
	for module := range c.tree.Root.SelfAndDescendants() {
		for _, block := range module.Providers {
			requirement := module.Requirements[block.Name]
			if requirement != nil && requirement.Source == call.Instance.Provider.Source && block.CouldEvaluateTo(values.Schema, values.Config) {
				sources = append(
					sources,
					resourceOrProviderBlock{graph.ReferenceScope{Module: module, ForEach: block.ForEach}, block.DeclRange, block.Body, block.LocateArgument},
				)
			}
		}
	}
	return sources
}

// MayBeSecret reports whether the named top-level argument is derived from a secret in at least one resource block that
// has the same resource type as the provider call.
func (c *Collector) MayBeSecret(call *record.Call, argument string) bool {
	schema, err := call.Schema()
	return err != nil || redact.NamesSuggestCredential(argument) || c.anyBlockDependsOnSecret(call, resourceTypeField{schema, argument})
}

// maxBlocksAsked limits how many candidate resource blocks are analyzed to find which parts of an argument are secret.
// If a provider call could come from more blocks, the whole argument is treated as secret, because analyzing every
// block for every call would take quadratic time.
const maxBlocksAsked = 20

func (c *Collector) addValuesDerivedFromSecrets(call *record.Call, values record.DecodedCallValues) {
	// sources returns the resource or provider blocks that this provider call may have come from. It is computed only
	// on first use, because a new resource may match thousands of blocks, and most arguments need no such lookup.
	sources := sync.OnceValue(func() []resourceOrProviderBlock { return c.possibleBlocksOfCall(call, values) })
	hasNoSource := len(c.origins.ResourcesOfCall(call).Blocks) == 0 && len(sources()) == 0
	// A document that is built from a secret is sensitive as a whole. A value in it is certainly not that secret if the source
	// spells the value out, and the provider shows it in an attribute that is not sensitive.
	isShown := redact.NewPublicTextFunc(values.Schema, values.Prior, values.Result)
	isPublic := func(member string) bool { return isShown(member) && c.isPlainTextOfSource()(member) }
	for path, leaf := range compare.PrimitiveLeaves(values.Config) {
		name := compare.PrimitiveAsString(compare.StepKey(path[0]))
		if hasNoSource {
			// No block in the source matches this call, so we cannot tell which values are secret. Treat them all
			// as secret.
			c.into.Add(compare.PrimitiveAsString(leaf))
		}
		if !c.anyBlockDependsOnSecret(call, resourceTypeField{values.Schema, name}) {
			continue
		}
		if len(c.origins.ResourcesOfCall(call).Blocks) > maxBlocksAsked {
			c.into.Add(compare.PrimitiveAsString(leaf))
			c.addMapKeysAsSecrets(path)
			continue
		}
		for _, from := range sources() {
			if !c.fieldDependsOnSecret(from, values.Schema, name) {
				continue
			}
			at := from.locate(values.Schema, values.Config, path)
			tainting := slices.DeleteFunc(at.Inputs, func(input hcl.Expression) bool { return !c.Sensitivity.DependsOnSecret(from.scope, input) })
			if len(tainting) > 0 {
				c.addStringBuiltFromSecret(from.scope, tainting, compare.PrimitiveAsString(leaf), isPublic)
				c.addMapKeysAsSecrets(path[min(at.Steps, len(path)):])
			}
		}
	}
}

func (c *Collector) fieldDependsOnSecret(from resourceOrProviderBlock, schema *protocol.BlockSchema, name string) bool {
	key := blockFieldKey{from.scope.Module, from.header, name}
	if _, known := c.taintedField[key]; !known {
		c.taintedField[key] = c.Sensitivity.FieldDependsOnSecret(from.scope, from.body, schema, name)
	}
	return c.taintedField[key]
}

// addStringBuiltFromSecret records a string that was built from a secret. It records the whole string, and also its
// interpolated parts, but not the literal text of the template, which anyone can read in the source.
func (c *Collector) addStringBuiltFromSecret(scope graph.ReferenceScope, secretExpressions []hcl.Expression, text string, isPublic func(member string) bool) {
	c.into.AddSecretWithoutMaskingSubstrings(text)
	for _, expr := range secretExpressions {
		for _, part := range scope.InterpolatedPartsOfSecret(expr, text) {
			c.into.AddExceptPublicMembers(part, isPublic)
		}
	}
}

// addMapKeysAsSecrets records the map keys along an attribute path as secrets. It is for keys that come from a
// sensitive value and are not written in the source.
func (c *Collector) addMapKeysAsSecrets(path cty.Path) {
	for _, step := range path {
		if index, ok := step.(cty.IndexStep); ok && index.Key.Type() == cty.String {
			c.into.AddSecretWithoutMaskingSubstrings(index.Key.AsString())
		}
	}
}

// CollectFromResourceInFinding collects further possible secrets of a resource that a finding will mention: values that
// look like credentials, values that the state marks sensitive, and old values that this run replaced. An old value may
// have come from a secret that neither the source nor the state marks any longer.
func (c *Collector) CollectFromResourceInFinding(call *record.Call) {
	values, err := call.DecodeValues()
	if err != nil || c.described[call] {
		return
	}
	c.described[call] = true
	for _, object := range []cty.Value{values.Config, values.Prior, values.Result} {
		c.into.AddCredentialsFoundInValue(object)
	}
	for _, path := range c.origins.ResourcesOfCall(call).Sensitive {
		for _, object := range []cty.Value{values.Config, values.Prior, values.Result} {
			for _, leaf := range compare.PrimitiveLeaves(compare.ValueAtPath(object, path)) {
				// Skip a string that contains a secret which is already known, such as "Bearer " followed by a token.
				// Adding the whole string would also mask its non-secret parts, which are literal text in
				// the configuration.
				if text := compare.PrimitiveAsString(leaf); !c.into.AnyWholeSecretAppearsIn(text) {
					c.into.Add(text)
				}
			}
		}
	}
	marksAreKnown := c.StateIsUnchanged && c.origins.ResourcesOfCall(call).InState
	isPlanOrApply := call.RPC == protocol.Plan || call.RPC == protocol.Apply
	if !isPlanOrApply || marksAreKnown {
		return
	}
	written := map[string]bool{}
	for _, leaf := range compare.PrimitiveLeaves(values.Config) {
		written[compare.PrimitiveAsString(leaf)] = true
	}
	for path, leaf := range compare.PrimitiveLeaves(values.Prior) {
		fields := values.Schema.FieldsAlongPath(path)
		text := compare.PrimitiveAsString(leaf)
		settable := fields[len(fields)-1].Optional || fields[len(fields)-1].Required
		// Do not treat a value in the prior state as a possible old secret if the configuration does not set it and the
		// run does not change it. Such a value is a default that the API chose.
		leftAlone := compare.ValueAtPath(values.Config, path).IsNull() && compare.Equal(leaf, compare.ValueAtPath(values.Result, path))
		isWritten := written[text] || spelling.EqualIgnoringNotation(compare.ValueAtPath(values.Config, path), leaf)
		if settable && !leftAlone && !isWritten && len(text) >= minOldValue {
			c.into.AddSecretWithoutMaskingSubstrings(text)
		}
	}
}
