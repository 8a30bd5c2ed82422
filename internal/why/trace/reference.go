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

// traceReference traces a reference that both versions spell alike.
func (t *Tracer) traceReference(p expressionPair) []*Origin {
	traversal := p.now.expr.(*hclsyntax.ScopeTraversalExpr).Traversal
	if _, isBound := p.now.frame.Bound(traversal.RootName()); isBound {
		return t.traceIterationVariable(p, traversal)
	}
	ref := addrs.ParseRef(traversal)
	// From here on, the pair stands for the reference's subject, and its keys include the rest of the reference.
	subject := &hclsyntax.ScopeTraversalExpr{Traversal: traversal[:len(ref.Spelling)], SrcRange: p.now.expr.Range()}
	p.now = p.now.below(subject, addrs.TraversalStepKeys(ref.Rest)...)
	p.then = p.then.below(subject, addrs.TraversalStepKeys(ref.Rest)...)
	switch {
	case ref.Kind == addrs.Local:
		return markedSecretIf(namesCredential(ref.Name, p.now), t.traceLocalValue(p, ref.Name))
	case ref.Kind == addrs.Variable:
		return t.traceVariable(p, ref.Name)
	case ref.Kind == addrs.ModuleCall:
		return t.traceModuleReference(p, ref.Name)
	case ref.Kind == addrs.ResourceBlock && ref.Resource.Mode != addrs.Ephemeral:
		return t.traceResourceReference(p, ref.Resource)
	case ref.Kind == addrs.Path && ref.FirstAttribute() != "cwd", ref.Kind == addrs.Engine:
		return nil
	default:
		return []*Origin{{Kind: Outside, At: subject.SrcRange, Holder: p.holder, IsSecret: ref.Resource.Mode == addrs.Ephemeral}}
	}
}

// namesCredential reports whether the name of a variable or a local value, with the keys taken from it, says that
// the value is a credential. A switch such as use_token = true is none.
func namesCredential(name string, s expressionInVersion) bool {
	names := []string{name}
	for _, key := range s.keys {
		if key.Type() == cty.String && compare.IsKnownNonNull(key) {
			names = append(names, key.AsString())
		}
	}
	return redact.NamesSuggestCredential(names...) && s.value().Type() != cty.Bool
}

// traceIterationVariable traces each, count, the iterator of a dynamic block or the variable of a for expression.
func (t *Tracer) traceIterationVariable(p expressionPair, traversal hcl.Traversal) []*Origin {
	element := func(s expressionInVersion) (collection expressionInVersion, isKey bool) {
		if !s.exists() {
			return expressionInVersion{}, false
		}
		binding, _ := s.frame.Bound(traversal.RootName())
		keys := slices.Concat(addrs.TraversalStepKeys(traversal[1:]), s.keys)
		isKey = binding.Part == eval.OnlyKey
		if binding.Part == eval.KeyAndValue && len(keys) > 0 {
			isKey = textOf(keys[0]) != "value"
			keys = keys[1:]
		}
		collection = t.sideOf(binding.In, binding.Collection, append([]cty.Value{binding.Key}, keys...))
		if isKey && collection.exists() && p.then.exists() {
			// The key has changed, so the collection has other elements than before.
			collection.keys = nil
		}
		return collection, isKey
	}
	now, isKey := element(p.now)
	then, _ := element(p.then)
	isFixedKey := isKey && !p.then.exists() && !now.whole().Type().IsSetType()
	if isFixedKey || p.then.exists() && !then.exists() {
		// The key of a map is part of the instance's address, and so cannot change for this instance.
		return nil
	}
	return t.trace(expressionPair{now, then, p.holder})
}

func (t *Tracer) traceLocalValue(p expressionPair, name string) []*Origin {
	definition := func(s expressionInVersion) expressionInVersion {
		if !s.exists() || s.frame.Module.Locals[name] == nil {
			return expressionInVersion{}
		}
		return t.sideOf(s.frame.Top, s.frame.Module.Locals[name].Expr, s.keys)
	}
	return t.traceDefinitions(p, definition, holderIn(p.now.frame, "local."+name))
}

// holderIn returns the holder for a variable, a local value or an output of a frame's module.
func holderIn(frame *eval.Frame, name string) Holder {
	module := frame.Module.Address()
	return Holder{Name: name, Owner: module.String(), Input: module.Qualify(name)}
}

// traceDefinitions traces the expressions that define something in the two versions.
func (t *Tracer) traceDefinitions(p expressionPair, definition func(expressionInVersion) expressionInVersion, holder Holder) []*Origin {
	defined := expressionPair{definition(p.now), definition(p.then), holder}
	if p.then.exists() && !defined.then.exists() && defined.now.exists() {
		return t.originOfAdditionOrRemoval(defined, defined.now.expr.Range())
	}
	return t.trace(defined)
}

func (t *Tracer) traceVariable(p expressionPair, name string) []*Origin {
	variable := p.now.frame.Module.Variables[name]
	if variable == nil {
		return nil
	}
	isSecret := variable.Secret() || namesCredential(name, p.now)
	var earlier *config.Variable
	if p.then.exists() {
		earlier = p.then.frame.Module.Variables[name]
		isSecret = isSecret || earlier != nil && earlier.Secret()
	}
	holder := holderIn(p.now.frame, "var."+name)
	now, isNowGiven := t.expressionSupplyingVariable(t.now, p.now, name)
	then, wasGiven := t.expressionSupplyingVariable(t.then, p.then, name)
	if call := p.now.frame.Module.Call; call != nil && (isNowGiven || wasGiven) {
		holder.Name = name
	}
	var origins []*Origin
	switch {
	case !now.exists():
		origins = []*Origin{{Kind: Outside, At: variable.DeclRange, Holder: holder, Now: p.now.value()}}
	case wasGiven && !isNowGiven && then.exists() && p.now.frame.Caller != nil:
		// The default now applies, and may be in a downloaded file. The edit is in the call.
		origins = t.originOfAdditionOrRemoval(expressionPair{then: then, holder: holder}, p.now.frame.Module.Call.DeclRange)
	case p.then.exists() && !then.exists():
		origins = t.originOfAdditionOrRemoval(expressionPair{now: now, holder: holder}, now.expr.Range())
	default:
		origins = t.trace(expressionPair{now, then, holder})
	}
	if len(origins) == 0 && earlier != nil && variable.TypeExpr != nil && earlier.TypeExpr != nil {
		// The same value has gone in, so the default of an optional attribute may have changed.
		types := expressionPair{t.sideOf(p.now.frame, variable.TypeExpr, nil), t.sideOf(p.then.frame, earlier.TypeExpr, nil), holderIn(p.now.frame, "var."+name)}
		if t.now.Tree.SourceWithoutFormatting(variable.TypeExpr.Range()) != t.then.Tree.SourceWithoutFormatting(earlier.TypeExpr.Range()) {
			origins = []*Origin{t.originOfEdit(types)}
		}
	}
	return markedSecretIf(isSecret, origins)
}

// expressionSupplyingVariable returns the expression that gives a variable its value: the caller's argument, a line of
// a variable file, or the default. isGiven is false for the default. The side does not exist if no expression gives the
// value.
func (t *Tracer) expressionSupplyingVariable(version *source.Version, s expressionInVersion, name string) (supply expressionInVersion, isGiven bool) {
	if !s.exists() || s.frame.Module.Variables[name] == nil {
		return expressionInVersion{}, false
	}
	variable := s.frame.Module.Variables[name]
	if s.frame.Caller != nil {
		argument := s.frame.Module.Call.Arguments[name]
		if argument != nil && (variable.Nullable || !s.frame.Caller.Value(argument.Expr).IsNull()) {
			return t.sideOf(s.frame.Caller, argument.Expr, s.keys), true
		}
	} else if assignment, isAssigned := version.Assignments[name]; isAssigned {
		if assignment.Attribute == nil {
			return expressionInVersion{}, true
		}
		return t.sideOf(s.frame.Top, assignment.Attribute.Expr, s.keys), true
	}
	if variable.DefaultAttr == nil {
		return expressionInVersion{}, false
	}
	return t.sideOf(s.frame.Top, variable.DefaultAttr.Expr, s.keys), false
}

// instanceKeys returns the instances that a pair asks about, and the keys that it asks of each. all lists the keys
// of all instances. It is called only if the pair does not select one.
func instanceKeys(p expressionPair, repetition config.Repetition, all func() []cty.Value) (instances, rest []cty.Value) {
	switch {
	case repetition.Count == nil && repetition.ForEach == nil:
		return []cty.Value{addrs.NoKey}, p.now.keys
	case len(p.now.keys) == 0 || textOf(p.now.keys[0]) == "":
		return all(), p.now.keys[min(1, len(p.now.keys)):]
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

// keysOfCollections returns the keys that either version's collection of instances has.
func keysOfCollections(p expressionPair) []cty.Value {
	var keys []cty.Value
	seen := map[string]bool{}
	for _, collection := range []cty.Value{p.now.whole(), p.then.whole()} {
		if !eval.CanIterate(collection) {
			continue
		}
		for key := range collection.Elements() {
			if !seen[textOf(key)] {
				seen[textOf(key)] = true
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// traceResourceReference returns an origin for each instance of a resource or a data source that the pair reads.
func (t *Tracer) traceResourceReference(p expressionPair, address addrs.Resource) []*Origin {
	resource := p.now.frame.Module.Resources[address.String()]
	if resource == nil {
		return nil
	}
	instances, attribute := instanceKeys(p, resource.Repetition, func() []cty.Value { return keysOfCollections(p) })
	var origins []*Origin
	for _, key := range instances {
		if len(instances) > 1 {
			keys := append([]cty.Value{key}, attribute...)
			if own := (expressionPair{now: p.now.at(p.now.expr, keys...), then: p.then.at(p.then.expr, keys...)}); !own.differs() {
				continue
			}
		}
		origins = append(origins, &Origin{
			Kind: Object, At: p.now.expr.Range(), Holder: p.holder, Attribute: attribute,
			Instance: addrs.ResourceInstance{Module: p.now.frame.Address, Resource: address, Key: key}.String(),
			IsSecret: len(attribute) > 0 && redact.NamesSuggestCredential(textOf(attribute[len(attribute)-1])),
		})
	}
	return origins
}

// traceModuleReference traces the outputs of a module call.
func (t *Tracer) traceModuleReference(p expressionPair, name string) []*Origin {
	call := p.now.frame.Module.Calls[name]
	var earlier *config.Call
	if p.then.exists() {
		earlier = p.then.frame.Module.Calls[name]
	}
	if call == nil || call.Child == nil || p.then.exists() && earlier == nil {
		return []*Origin{{Kind: Outside, At: p.now.expr.Range(), Holder: p.holder}}
	}
	instances, rest := instanceKeys(p, call.Repetition, func() []cty.Value {
		keys := p.now.frame.Expand(call.Repetition).Keys
		if earlier != nil {
			keys = slices.Concat(keys, p.then.frame.Expand(earlier.Repetition).Keys)
		}
		return keys
	})
	var found [][]*Origin
	for _, key := range instances {
		child := expressionPair{now: expressionInVersion{frame: p.now.frame.Child(call, key)}}
		if earlier != nil {
			child.then.frame = p.then.frame.Child(earlier, key)
		}
		if earlier != nil && child.now.exists() != child.then.exists() {
			found = append(found, t.TraceCountOrForEach(p.now.frame, call.Repetition, p.then.frame, earlier.Repetition, key, Holder{Owner: call.Child.Address().String()}))
		} else if child.now.exists() {
			found = append(found, t.traceModuleOutputs(child, rest))
		}
	}
	return union(found...)
}

// traceModuleOutputs traces the output of a module instance that the first key names, or all of them if there is no key.
func (t *Tracer) traceModuleOutputs(child expressionPair, keys []cty.Value) []*Origin {
	names := slices.Sorted(maps.Keys(child.now.frame.Module.Outputs))
	if len(keys) > 0 {
		names = []string{textOf(keys[0])}
		keys = keys[1:]
	}
	var found [][]*Origin
	for _, name := range names {
		isSecret := redact.NamesSuggestCredential(name)
		definition := func(s expressionInVersion) expressionInVersion {
			if !s.exists() || s.frame.Module.Outputs[name] == nil {
				return expressionInVersion{}
			}
			isSecret = isSecret || s.frame.Module.Outputs[name].Secret()
			return t.sideOf(s.frame, s.frame.Module.Outputs[name].Value, keys)
		}
		origins := t.traceDefinitions(child, definition, holderIn(child.now.frame, "output."+name))
		found = append(found, markedSecretIf(isSecret, origins))
	}
	return union(found...)
}
