// Package inputs works out which values are worth trying for a module's variables, which expressions
// each value can affect, and where each value came from. It reads the source and calls no provider.
package inputs

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// SearchSpace holds everything that can be varied when one module is tested: the module's variables with their
// attributes and elements, the values to try for each of those, and the expressions that each can affect. It is safe
// for concurrent use.
type SearchSpace struct {
	module            *eval.Module
	roots             map[*eval.Declaration]*ModuleInput
	dataflows         map[*eval.ExprOrBlockNode]*exprDataflow
	subexpressions    map[*eval.ExprOrBlockNode][]subexpressionDataflow
	deadReads         map[*eval.ExprOrBlockNode][]LookupOfNonexistentKey
	bypassedFallbacks map[*eval.ExprOrBlockNode][]BypassedFallback
	uses              map[*eval.ExprOrBlockNode]*argumentDependencies
	conditions        map[*eval.Declaration][]*eval.ExprOrBlockNode
	// baseline holds the value that each variable has when the combination of values being tried does not set it.
	baseline map[*eval.Declaration]*eval.HashedValue
	lastID   atomic.Uint64

	mutex  sync.RWMutex
	values map[eval.Hash]*eval.HashedValue
}

// New builds a module's SearchSpace by tracing every expression back to the root variables. fixedVariableValues maps
// the name of each variable that must not be varied to its only allowed value.
//
// New must be called before program is evaluated, because it also modifies program. The evaluator normally hides the
// value of an argument that sets a child module's sensitive variable. New switches that hiding off for each argument
// whose value cannot be a secret from the source code, because it involves no literal and no non-empty default.
func New(program *eval.CompiledModuleTree, fixedVariableValues map[string]cty.Value) *SearchSpace {
	s := &SearchSpace{
		module:            program.Root,
		deadReads:         map[*eval.ExprOrBlockNode][]LookupOfNonexistentKey{},
		bypassedFallbacks: map[*eval.ExprOrBlockNode][]BypassedFallback{},
		roots:             map[*eval.Declaration]*ModuleInput{},
		subexpressions:    map[*eval.ExprOrBlockNode][]subexpressionDataflow{},
		dataflows:         map[*eval.ExprOrBlockNode]*exprDataflow{},
		uses:              map[*eval.ExprOrBlockNode]*argumentDependencies{},
		conditions:        map[*eval.Declaration][]*eval.ExprOrBlockNode{},
		baseline:          map[*eval.Declaration]*eval.HashedValue{},
		values:            map[eval.Hash]*eval.HashedValue{},
	}
	for _, object := range program.Objects {
		if variable := object.Variable; variable != nil && object.Module == program.Root {
			root := &ModuleInput{
				Variable: object,
				Name:     object.Name,
				Type:     variable.Type,
				Default:  variable.Default,
				defaults: variable.TypeDefaults,
				declared: true,
			}
			root.secret = variable.IsSensitiveOrEphemeral()
			root.addNestedInputsDeclaredByType()
			if value, isFixed := fixedVariableValues[object.Name]; isFixed {
				root.restrictToSingleValue(value)
			}
			s.roots[object] = root
		}
	}
	var nodes []*eval.ExprOrBlockNode
	for _, object := range program.Objects {
		nodes = append(slices.AppendSeq(nodes, object.AllArgumentsAndNestedBlocks()), object.Conditions...)
	}
	for _, node := range nodes {
		s.inferValuesToTryFromArgument(node)
	}
	for _, node := range program.ProviderArguments {
		if flow := s.dataflowOfNode(node); node.HasSensitiveOrEphemeralValue() || redact.NameLooksSecret(node.Name) {
			flow.markInputsSecret()
		}
	}
	s.prepareValuesToTry(program, slices.SortedFunc(maps.Values(s.roots), compareInputsByName))
	for _, node := range nodes {
		s.uses[node] = s.computeArgumentDependencies(node)
		if node.Role == eval.Condition {
			s.indexConditionByVariablesItReads(node)
		}
	}
	return s
}

// inferValuesToTryFromArgument finds the variables that an argument's expression uses, and records what the argument
// needs from each, such as a particular type or string format. Test values are later chosen to meet those needs.
func (s *SearchSpace) inferValuesToTryFromArgument(node *eval.ExprOrBlockNode) {
	value := s.dataflowOfNode(node)
	if node.HasSensitiveOrEphemeralValue() {
		value.markInputsSecret()
	}
	switch {
	case node.Receiver != nil:
		// This is an argument of a module call. The evaluator normally hides its value if the child module's variable
		// is sensitive, in case a secret is written in the source code. That cannot be so if the argument only passes
		// on a root variable whose default is absent or empty, so the hiding is switched off for such an argument.
		if value.onlyPassesVariableThroughOrIsEmpty() &&
			!slices.ContainsFunc(value.withNestedDataflowsFlattened().is, (*ModuleInput).selfOrAncestorHasNonEmptyDefault) {
			node.Conceal = false
		}
		value.is.recordTypeImpliedByUsage(node.Receiver.Type)
		for _, text := range allowedValuesInDescription(node.Receiver.Description, "") {
			value.is.addValueToTry(cty.StringVal(text))
		}
	case node.Role == eval.Count:
		value.is.recordTypeImpliedByUsage(cty.Number)
		value.is.addValueToTry(cty.Zero)
		value.is.addValueToTry(cty.NumberIntVal(1))
	case node.Role == eval.DynamicBlock && len(value.is) == 0 && value.element != nil && len(value.tests) == 0:
		// With `for_each = [var.x]`, where var.x is required, a caller who wants to omit the dynamic block has nothing
		// to try except passing null. So record null as a value that the module should be able to handle for var.x.
		for _, in := range value.element.is {
			if in.Parent == nil && in.isRequired() && len(value.sizes) == 0 {
				in.nullExpected = true
			}
		}
	case node.Role == eval.ForEach:
		value.is.recordTypeImpliedByUsage(cty.Map(cty.DynamicPseudoType))
	case node.Role == eval.Argument && node.Field != nil:
		value.is.recordTypeImpliedByUsage(node.Field.Type)
		receivers := value.is
		if node.Field.Type.IsCollectionType() {
			receivers = value.dataflowOfElements().is
		}
		for _, in := range receivers {
			if node.Field.Type == cty.Number {
				in.format = "digits"
			}
			if stringFormatSuggestedByName(in.argument) == "" {
				in.argument = node.Name
			}
		}
	}
}

// prepareValuesToTry gives a numeric ID to each variable and to each attribute and element inside it. For each of
// those, it then picks a first sample value, and builds the list of values to test the module with.
func (s *SearchSpace) prepareValuesToTry(program *eval.CompiledModuleTree, variables []*ModuleInput) {
	var all []*ModuleInput
	for _, root := range variables {
		root.recordAllowedValuesFromDescription(program.Root)
		all = append(all, root.SelfAndAllNestedInputs()...)
	}
	for i, in := range all {
		in.id = i
		if in.inferredType().IsPrimitiveType() {
			in.placeholder = in.valuesToTryForPrimitiveType()[0]
		}
	}
	for _, root := range variables {
		s.recomputeValueUsedWhenVariableIsUnset(root)
	}
	evaluator := program.NewEvaluator()
	for _, root := range variables {
		s.pickSamplesThatPassValidations(evaluator, root)
	}
	for _, in := range all {
		if in.isRestrictedToSingleValue() {
			continue
		}
		in.Choices = in.valuesToTryOtherThanDefault()
		if in.placeholder != nil && in.placeholder.Source == Generated {
			in.alternatives = in.sampleStringsInEveryKnownFormat()
		}
		for _, choice := range slices.Concat(in.Choices, in.alternatives) {
			s.assignChoiceID(choice)
		}
	}
}

func (s *SearchSpace) assignChoiceID(choice *InputValueChoice) *InputValueChoice {
	choice.id = s.lastID.Add(1)
	return choice
}

func (s *SearchSpace) recomputeValueUsedWhenVariableIsUnset(variable *ModuleInput) {
	clear(s.values)
	s.baseline[variable.Variable] = cmp.Or(s.variableValueConvertedToItsType(variable, nil), unknown)
}

// recordAllowedValuesFromDescription records the allowed values that a variable's description lists. It ignores a
// list that holds only names of variables, as in "set either `name` or `name_prefix`".
func (in *ModuleInput) recordAllowedValuesFromDescription(module *eval.Module) {
	described, defaultText := in, ""
	if element := in.children[anyElement]; element != nil && isListSetOrTuple(in.Type) {
		described = element
	}
	if value := described.extractNestedValueFromWholeVariable(in.Default); value != cty.NilVal && value.Type() == cty.String && compare.IsKnownNonNull(value) {
		defaultText = value.AsString()
	}
	texts := allowedValuesInDescription(in.Variable.Variable.Description, defaultText)
	if !slices.ContainsFunc(texts, func(text string) bool { return module.Objects["var."+text] == nil }) {
		return
	}
	for _, text := range texts {
		if text == "null" {
			described.nullExpected = true
		} else if described.inferredType().IsPrimitiveType() {
			described.literals = appendIfNew(described.literals, cty.StringVal(text))
		}
	}
}

// pickSamplesThatPassValidations picks the sample value to use for a variable, and for each of its attributes. Among
// the possible samples, it picks those that fail the fewest of the variable's validation blocks.
func (s *SearchSpace) pickSamplesThatPassValidations(evaluator *eval.Evaluator, variable *ModuleInput) {
	if len(variable.Variable.Conditions) == 0 || variable.isRestrictedToSingleValue() {
		return
	}
	refusals := func(choice *InputValueChoice) int {
		values, ok := s.RootVariableValues(InputSet{s.assignChoiceID(new(*choice))})
		if !ok {
			return len(variable.Variable.Conditions) + 1
		}
		run, count := evaluator.StartEvaluation(values), 0
		for _, condition := range variable.Variable.Conditions {
			if answer, _ := run.EvaluateCondition(condition); answer == eval.Refused {
				count++
			}
		}
		return count
	}
	// Make two passes while picking a sample value for each attribute. One validation may check two attributes, and
	// then a valid value for the first attribute shows no improvement until the second attribute is valid too.
	for range 2 {
		for _, in := range variable.SelfAndAllNestedInputs() {
			if in.placeholder == nil || !slices.ContainsFunc(variable.Variable.Conditions, func(condition *eval.ExprOrBlockNode) bool {
				return slices.Contains(s.dataflowOfNode(condition).inputsRead(), in)
			}) {
				continue
			}
			fewest := refusals(in.placeholder)
			for _, candidate := range slices.Concat(in.valuesToTryForPrimitiveType(), in.sampleStringsInEveryKnownFormat()) {
				if fewest == 0 {
					break
				}
				// Count the validations that reject this possible sample value. If the best sample value so far is
				// rejected by equally many, prefer a value that is written in the module's source to one that the check
				// command made up.
				count := refusals(candidate)
				winsTie := count == fewest && in.placeholder.Source == Generated && candidate.Source == FromModule &&
					!compare.IsNullOrZeroLength(candidate.Value)
				if count < fewest || winsTie {
					in.placeholder, fewest = candidate, count
				}
			}
		}
	}
	s.recomputeValueUsedWhenVariableIsUnset(variable)
}
