package trace

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// traceReference returns the places that the value of a reference such as var.region comes from. If an earlier
// configuration is being compared, the reference must be written the same way in both.
func (t *Tracer) traceReference(p currentAndEarlierExpression) []*ValueOrigin {
	traversal := p.now.expr.(*hclsyntax.ScopeTraversalExpr).Traversal
	if _, isBound := p.now.frame.LookUpLoopVariable(traversal.RootName()); isBound {
		return t.traceIterationVariable(p, traversal)
	}
	ref := addrs.ParseRef(traversal)
	// Split the reference into the thing referred to and the keys that follow. For example, var.tags.env becomes the
	// expression var.tags with the key "env".
	subject := &hclsyntax.ScopeTraversalExpr{Traversal: traversal[:len(ref.Spelling)], SrcRange: p.now.expr.Range()}
	p.now = p.now.withExpressionAndLongerPathIntoValue(subject, addrs.TraversalStepKeys(ref.Rest)...)
	p.then = p.then.withExpressionAndLongerPathIntoValue(subject, addrs.TraversalStepKeys(ref.Rest)...)
	switch {
	case ref.Kind == addrs.Local:
		return markOriginsSecretIf(nameOrKeysSuggestCredential(ref.Name, p.now), t.traceLocalValue(p, ref.Name))
	case ref.Kind == addrs.Variable:
		return t.traceVariable(p, ref.Name)
	case ref.Kind == addrs.ModuleCall:
		return t.traceModuleReference(p, ref.Name)
	case ref.Kind == addrs.ResourceBlock && ref.Resource.Mode != addrs.Ephemeral:
		return t.traceResourceReference(p, ref.Resource)
	case ref.Kind == addrs.Path && ref.FirstAttribute() != "cwd", ref.Kind == addrs.Engine:
		return nil
	default:
		return []*ValueOrigin{{Kind: Outside, At: subject.SrcRange, Holder: p.holder, IsSecret: ref.Resource.Mode == addrs.Ephemeral}}
	}
}

// nameOrKeysSuggestCredential reports whether the name of a variable or local value, or a key selected from it, suggests a
// credential, as in var.db.password. A bool, such as use_token = true, never counts as a credential.
func nameOrKeysSuggestCredential(name string, s expressionInConfigVersion) bool {
	names := []string{name}
	for _, key := range s.keys {
		if key.Type() == cty.String && compare.IsKnownNonNull(key) {
			names = append(names, key.AsString())
		}
	}
	return redact.NamesSuggestCredential(names...) && s.valueAtSelectedKeys().Type() != cty.Bool
}

// traceIterationVariable returns the places that the value of an iteration variable comes from. That is each.key,
// each.value, count.index, the iterator of a dynamic block, or a variable of a for expression.
func (t *Tracer) traceIterationVariable(p currentAndEarlierExpression, traversal hcl.Traversal) []*ValueOrigin {
	element := func(s expressionInConfigVersion) (collection expressionInConfigVersion, isKey bool) {
		if !s.exists() {
			return expressionInConfigVersion{}, false
		}
		binding, _ := s.frame.LookUpLoopVariable(traversal.RootName())
		keys := slices.Concat(addrs.TraversalStepKeys(traversal[1:]), s.keys)
		isKey = binding.Part == eval.OnlyKey
		if binding.Part == eval.KeyAndValue && len(keys) > 0 {
			isKey = keyAsText(keys[0]) != "value"
			keys = keys[1:]
		}
		collection = t.newExpressionInConfigVersion(binding.In, binding.Collection, append([]cty.Value{binding.Key}, keys...))
		if isKey && collection.exists() && p.then.exists() {
			// The value of a key such as each.key differs from the earlier configuration, so elements were added to or
			// removed from the collection that is iterated over. Examine the whole collection, and not just
			// one element.
			collection.keys = nil
		}
		return collection, isKey
	}
	now, isKey := element(p.now)
	then, _ := element(p.then)
	isFixedKey := isKey && !p.then.exists() && !now.valueOfWholeExpression().Type().IsSetType()
	if isFixedKey || p.then.exists() && !then.exists() {
		// Return no origins for a reference such as each.key or count.index. The key or index is part of the resource
		// instance's address, so it cannot change for this instance.
		return nil
	}
	return t.traceOriginsWithCache(currentAndEarlierExpression{now, then, p.holder})
}

func (t *Tracer) traceLocalValue(p currentAndEarlierExpression, name string) []*ValueOrigin {
	definition := func(s expressionInConfigVersion) expressionInConfigVersion {
		if !s.exists() || s.frame.Module.Locals[name] == nil {
			return expressionInConfigVersion{}
		}
		return t.newExpressionInConfigVersion(s.frame.Top, s.frame.Module.Locals[name].Expr, s.keys)
	}
	return t.traceDefinitionOfLocalOrOutput(p, definition, nameQualifiedByModule(p.now.frame, "local."+name))
}

// nameQualifiedByModule returns the name of a variable, local value or output together with the address of its module.
// frame is the evaluation scope of that module.
func nameQualifiedByModule(frame *eval.EvaluationFrame, name string) VariableOrArgumentName {
	module := frame.Module.Address()
	return VariableOrArgumentName{Name: name, Owner: module.String(), Input: module.PrefixAddress(name)}
}

// traceDefinitionOfLocalOrOutput returns the places that the value of a local value or an output comes from.
// findDefinition must return the expression that defines it, and is called for both the current and the
// earlier configuration.
func (t *Tracer) traceDefinitionOfLocalOrOutput(
	p currentAndEarlierExpression,
	findDefinition func(expressionInConfigVersion) expressionInConfigVersion,
	definedName VariableOrArgumentName,
) []*ValueOrigin {
	defined := currentAndEarlierExpression{findDefinition(p.now), findDefinition(p.then), definedName}
	if p.then.exists() && !defined.then.exists() && defined.now.exists() {
		return t.originOfAdditionOrRemoval(defined, defined.now.expr.Range())
	}
	return t.traceOriginsWithCache(defined)
}

func (t *Tracer) traceVariable(p currentAndEarlierExpression, name string) []*ValueOrigin {
	variable := p.now.frame.Module.Variables[name]
	if variable == nil {
		return nil
	}
	isSecret := variable.IsSensitiveOrEphemeral() || nameOrKeysSuggestCredential(name, p.now)
	var earlier *config.Variable
	if p.then.exists() {
		earlier = p.then.frame.Module.Variables[name]
		isSecret = isSecret || earlier != nil && earlier.IsSensitiveOrEphemeral()
	}
	holder := nameQualifiedByModule(p.now.frame, "var."+name)
	now, isNowGiven := t.expressionSupplyingVariable(t.now, p.now, name)
	then, wasGiven := t.expressionSupplyingVariable(t.then, p.then, name)
	if call := p.now.frame.Module.Call; call != nil && (isNowGiven || wasGiven) {
		holder.Name = name
	}
	var origins []*ValueOrigin
	switch {
	case !now.exists():
		origins = []*ValueOrigin{{Kind: Outside, At: variable.DeclRange, Holder: holder, Now: p.now.valueAtSelectedKeys()}}
	case wasGiven && !isNowGiven && then.exists() && p.now.frame.Caller != nil:
		// The module block no longer passes this argument, so the default applies. Locate the edit at the module block,
		// and not at the default, which may be in a downloaded file.
		origins = t.originOfAdditionOrRemoval(currentAndEarlierExpression{then: then, holder: holder}, p.now.frame.Module.Call.DeclRange)
	case p.then.exists() && !then.exists():
		origins = t.originOfAdditionOrRemoval(currentAndEarlierExpression{now: now, holder: holder}, now.expr.Range())
	default:
		origins = t.traceOriginsWithCache(currentAndEarlierExpression{now, then, holder})
	}
	if len(origins) == 0 && earlier != nil && variable.TypeExpr != nil && earlier.TypeExpr != nil {
		// The value passed to the variable is unchanged, so check whether its type was edited. The default of an
		// optional() attribute may have changed.
		types := currentAndEarlierExpression{
			t.newExpressionInConfigVersion(p.now.frame, variable.TypeExpr, nil),
			t.newExpressionInConfigVersion(p.then.frame, earlier.TypeExpr, nil),
			nameQualifiedByModule(p.now.frame, "var."+name),
		}
		if t.now.Tree.SourceWithoutFormatting(variable.TypeExpr.Range()) != t.then.Tree.SourceWithoutFormatting(earlier.TypeExpr.Range()) {
			origins = []*ValueOrigin{t.originOfEdit(types)}
		}
	}
	return markOriginsSecretIf(isSecret, origins)
}

// expressionSupplyingVariable returns the expression that gives a variable its value: the argument in the module block,
// a line of a variable file, or the default. isGiven is false for the default. The expression is the zero value if
// there is none, as with a -var option.
func (t *Tracer) expressionSupplyingVariable(
	version *source.EvaluatedConfigVersion,
	s expressionInConfigVersion,
	name string,
) (supply expressionInConfigVersion, isGiven bool) {
	if !s.exists() || s.frame.Module.Variables[name] == nil {
		return expressionInConfigVersion{}, false
	}
	variable := s.frame.Module.Variables[name]
	if s.frame.Caller != nil {
		argument := s.frame.Module.Call.Arguments[name]
		if argument != nil && (variable.Nullable || !s.frame.Caller.CachedValueOf(argument.Expr).IsNull()) {
			return t.newExpressionInConfigVersion(s.frame.Caller, argument.Expr, s.keys), true
		}
	} else if assignment, isAssigned := version.Assignments[name]; isAssigned {
		if assignment.Attribute == nil {
			return expressionInConfigVersion{}, true
		}
		return t.newExpressionInConfigVersion(s.frame.Top, assignment.Attribute.Expr, s.keys), true
	}
	if variable.DefaultAttr == nil {
		return expressionInConfigVersion{}, false
	}
	return t.newExpressionInConfigVersion(s.frame.Top, variable.DefaultAttr.Expr, s.keys), false
}

// splitInstanceKeysFromAttributeKeys splits the keys that follow a reference to a resource or module into instance keys
// and attribute keys. For aws_subnet.a[0].id, it returns [0] and ["id"]. If the reference selects no single instance,
// it calls listAllInstanceKeys to get them all.
func splitInstanceKeysFromAttributeKeys(
	p currentAndEarlierExpression,
	repetition config.CountOrForEach,
	listAllInstanceKeys func() []cty.Value,
) (instances, attributeKeys []cty.Value) {
	switch {
	case repetition.Count == nil && repetition.ForEach == nil:
		return []cty.Value{addrs.NoKey}, p.now.keys
	case len(p.now.keys) == 0 || keyAsText(p.now.keys[0]) == "":
		return listAllInstanceKeys(), p.now.keys[min(1, len(p.now.keys)):]
	}
	wanted := cty.String
	if repetition.Count != nil {
		wanted = cty.Number
	}
	key, err := convert.Convert(p.now.keys[0], wanted)
	if err != nil {
		return nil, nil
	}
	return []cty.Value{key}, p.now.keys[1:]
}

// instanceKeysInEitherVersion returns the instance keys that a resource with count or for_each has in the current or
// the earlier configuration.
func instanceKeysInEitherVersion(p currentAndEarlierExpression) []cty.Value {
	var keys []cty.Value
	seen := map[string]bool{}
	for _, collection := range []cty.Value{p.now.valueOfWholeExpression(), p.then.valueOfWholeExpression()} {
		if !eval.IsKnownIterableCollection(collection) {
			continue
		}
		for key := range collection.Elements() {
			if !seen[keyAsText(key)] {
				seen[keyAsText(key)] = true
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// traceResourceReference traces a reference to a resource or a data source. It returns one origin for
// each referenced instance.
func (t *Tracer) traceResourceReference(p currentAndEarlierExpression, address addrs.Resource) []*ValueOrigin {
	resource := p.now.frame.Module.Resources[address.String()]
	if resource == nil {
		return nil
	}
	instances, attribute := splitInstanceKeysFromAttributeKeys(p, resource.CountOrForEach, func() []cty.Value { return instanceKeysInEitherVersion(p) })
	var origins []*ValueOrigin
	for _, key := range instances {
		keys := attribute
		if key != addrs.NoKey {
			keys = append([]cty.Value{key}, attribute...)
		}
		own := currentAndEarlierExpression{now: p.now.withExpressionAndPathIntoValue(p.now.expr, keys...), then: p.then.withExpressionAndPathIntoValue(p.then.expr, keys...)}
		if len(instances) > 1 && !own.valuesMayDiffer() {
			continue
		}
		origins = append(origins, &ValueOrigin{
			Kind: Object, At: p.now.expr.Range(), Holder: p.holder, Attribute: attribute, Now: own.now.valueAtSelectedKeys(),
			Instance: addrs.ResourceInstance{Module: p.now.frame.Address, Resource: address, Key: key}.String(),
			IsSecret: len(attribute) > 0 && redact.NamesSuggestCredential(keyAsText(attribute[len(attribute)-1])),
		})
	}
	return origins
}

// traceModuleReference returns the places that the value of a reference to a module's outputs, such as module.vpc.id,
// comes from.
func (t *Tracer) traceModuleReference(p currentAndEarlierExpression, name string) []*ValueOrigin {
	call := p.now.frame.Module.Calls[name]
	var earlier *config.ModuleCall
	if p.then.exists() {
		earlier = p.then.frame.Module.Calls[name]
	}
	if call == nil || call.Child == nil || p.then.exists() && earlier == nil {
		return []*ValueOrigin{{Kind: Outside, At: p.now.expr.Range(), Holder: p.holder}}
	}
	instances, rest := splitInstanceKeysFromAttributeKeys(p, call.CountOrForEach, func() []cty.Value {
		keys := p.now.frame.ExpandCountOrForEach(call.CountOrForEach).Keys
		if earlier != nil {
			keys = slices.Concat(keys, p.then.frame.ExpandCountOrForEach(earlier.CountOrForEach).Keys)
		}
		return keys
	})
	var found [][]*ValueOrigin
	for _, key := range instances {
		child := currentAndEarlierExpression{now: expressionInConfigVersion{frame: p.now.frame.ChildModuleFrame(call, key)}}
		if earlier != nil {
			child.then.frame = p.then.frame.ChildModuleFrame(earlier, key)
		}
		if earlier != nil && child.now.exists() != child.then.exists() {
			found = append(
				found,
				t.TraceCountOrForEach(
					p.now.frame,
					call.CountOrForEach,
					p.then.frame,
					earlier.CountOrForEach,
					key,
					VariableOrArgumentName{Owner: call.Child.Address().String()},
				),
			)
		} else if child.now.exists() {
			found = append(found, t.traceModuleOutputs(child, rest))
		}
	}
	return unionOfOrigins(found...)
}

// traceModuleOutputs returns the places that the value of a module instance's output comes from. keys[0] is the
// output's name. If keys is empty, all the outputs are examined.
func (t *Tracer) traceModuleOutputs(child currentAndEarlierExpression, keys []cty.Value) []*ValueOrigin {
	names := slices.Sorted(maps.Keys(child.now.frame.Module.Outputs))
	if len(keys) > 0 {
		names = []string{keyAsText(keys[0])}
		keys = keys[1:]
	}
	var found [][]*ValueOrigin
	for _, name := range names {
		isSecret := redact.NamesSuggestCredential(name)
		definition := func(s expressionInConfigVersion) expressionInConfigVersion {
			if !s.exists() || s.frame.Module.Outputs[name] == nil {
				return expressionInConfigVersion{}
			}
			isSecret = isSecret || s.frame.Module.Outputs[name].IsSensitiveOrEphemeral()
			return t.newExpressionInConfigVersion(s.frame, s.frame.Module.Outputs[name].Value, keys)
		}
		origins := t.traceDefinitionOfLocalOrOutput(child, definition, nameQualifiedByModule(child.now.frame, "output."+name))
		found = append(found, markOriginsSecretIf(isSecret, origins))
	}
	return unionOfOrigins(found...)
}
