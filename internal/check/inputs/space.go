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

// SearchSpace is the search space of one module: its variables and their parts, the values to try for each, and the
// expressions that each affects. It is safe for concurrent use.
type SearchSpace struct {
	module         *eval.Module
	roots          map[*eval.Object]*Input
	dataflows      map[*eval.Node]*exprDataflow
	subexpressions map[*eval.Node][]subexpression
	deadReads      map[*eval.Node][]ImpossibleKeyRead
	uses           map[*eval.Node]*argumentDependencies
	conditions     map[*eval.Object][]*eval.Node
	// baseline holds the value that each variable has when an input set does not mention it.
	baseline map[*eval.Object]*eval.Value
	lastID   atomic.Uint64

	mutex  sync.RWMutex
	values map[eval.Hash]*eval.Value
}

// New builds a module's search space by tracing every expression back to the root variables. fixed holds, by name,
// the variables that the search must not vary.
//
// Call New before evaluating the program. It clears Node.Conceal on the arguments for a child module's sensitive
// variables where no value from the source can reach them.
func New(program *eval.Program, fixed map[string]cty.Value) *SearchSpace {
	s := &SearchSpace{
		module: program.Root, deadReads: map[*eval.Node][]ImpossibleKeyRead{},
		roots: map[*eval.Object]*Input{}, subexpressions: map[*eval.Node][]subexpression{},
		dataflows: map[*eval.Node]*exprDataflow{}, uses: map[*eval.Node]*argumentDependencies{},
		conditions: map[*eval.Object][]*eval.Node{}, baseline: map[*eval.Object]*eval.Value{}, values: map[eval.Hash]*eval.Value{},
	}
	for _, object := range program.Objects {
		if variable := object.Variable; variable != nil && object.Module == program.Root {
			root := &Input{Variable: object, Name: object.Name, Type: variable.Type, Default: variable.Default, defaults: variable.TypeDefaults, declared: true}
			root.secret = variable.Secret()
			root.addDeclaredChildren()
			if value, isFixed := fixed[object.Name]; isFixed {
				root.pinToValue(value)
			}
			s.roots[object] = root
		}
	}
	var nodes []*eval.Node
	for _, object := range program.Objects {
		nodes = append(slices.AppendSeq(nodes, object.AllNodes()), object.Conditions...)
	}
	for _, node := range nodes {
		s.recordWhatArgumentExpectsOfInputs(node)
	}
	for _, node := range program.ProviderArguments {
		if flow := s.dataflowOfNode(node); node.IsSecret() || redact.NameLooksSecret(node.Name) {
			flow.markInputsSecret()
		}
	}
	s.prepareValuesToTry(program, slices.SortedFunc(maps.Values(s.roots), compareNames))
	for _, node := range nodes {
		s.uses[node] = s.findNodeInputs(node)
		if node.Role == eval.Condition {
			s.indexConditionByVariable(node)
		}
	}
	return s
}

// recordWhatArgumentExpectsOfInputs traces an argument's expression, and records on each input that feeds it what
// the argument expects, such as a type or a format.
func (s *SearchSpace) recordWhatArgumentExpectsOfInputs(node *eval.Node) {
	value := s.dataflowOfNode(node)
	if node.IsSecret() {
		value.markInputsSecret()
	}
	switch {
	case node.Receiver != nil:
		// The value of a child module's sensitive variable stays hidden if a literal or a default can reach it,
		// because those may be real secrets.
		if value.isUnchangedInputOrEmpty() && !slices.ContainsFunc(value.withPartsMergedIntoWhole().is, (*Input).hasContentByDefault) {
			node.Conceal = false
		}
		value.is.recordImpliedType(node.Receiver.Type)
		for _, text := range allowedValuesInDescription(node.Receiver.Description, "") {
			value.is.addValueToTry(cty.StringVal(text))
		}
	case node.Role == eval.Count:
		value.is.recordImpliedType(cty.Number)
		value.is.addValueToTry(cty.Zero)
		value.is.addValueToTry(cty.NumberIntVal(1))
	case node.Role == eval.DynamicBlock && len(value.is) == 0 && value.element != nil && len(value.tests) == 0:
		// With for_each = [var.x] and a required var.x, null is the only way for a caller to try to omit the
		// block, so null counts as expected.
		for _, in := range value.element.is {
			if in.Parent == nil && in.isRequired() && len(value.sizes) == 0 {
				in.nullExpected = true
			}
		}
	case node.Role == eval.ForEach:
		value.is.recordImpliedType(cty.Map(cty.DynamicPseudoType))
	case node.Role == eval.Argument && node.Field != nil:
		value.is.recordImpliedType(node.Field.Type)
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

// prepareValuesToTry gives each input an id, picks the sample value that it gets by default, and then lists the values
// to try for it.
func (s *SearchSpace) prepareValuesToTry(program *eval.Program, roots []*Input) {
	var all []*Input
	for _, root := range roots {
		root.recordAllowedValuesFromDescription(program.Root)
		all = append(all, root.WithDescendants()...)
	}
	for i, in := range all {
		in.id = i
		if in.inferredType().IsPrimitiveType() {
			in.placeholder = in.primitiveChoices()[0]
		}
	}
	for _, root := range roots {
		s.recomputeValueWhenUnset(root)
	}
	evaluator := program.NewEvaluator()
	for _, root := range roots {
		s.pickSamplesThatPassValidations(evaluator, root)
	}
	for _, in := range all {
		if in.isPinnedToOneValue() {
			continue
		}
		in.Choices = in.allNonDefaultChoices()
		if in.placeholder != nil && in.placeholder.Source == Generated {
			in.alternatives = in.sampleStringsInEveryFormat()
		}
		for _, choice := range slices.Concat(in.Choices, in.alternatives) {
			s.assignChoiceID(choice)
		}
	}
}

func (s *SearchSpace) assignChoiceID(choice *ValueChoice) *ValueChoice {
	choice.id = s.lastID.Add(1)
	return choice
}

func (s *SearchSpace) recomputeValueWhenUnset(root *Input) {
	clear(s.values)
	s.baseline[root.Variable] = cmp.Or(s.convertedVariableValue(root, nil), unknown)
}

// recordAllowedValuesFromDescription records the allowed values that a variable's description lists. It ignores a
// list that holds only names of variables, as in "set either `name` or `name_prefix`".
func (in *Input) recordAllowedValuesFromDescription(module *eval.Module) {
	described, defaultText := in, ""
	if element := in.children[anyElement]; element != nil && isSequence(in.Type) {
		described = element
	}
	if value := described.extractFromVariableValue(in.Default); value != cty.NilVal && value.Type() == cty.String && compare.IsKnownNonNull(value) {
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

// pickSamplesThatPassValidations changes the sample values for a variable and its attributes to those that fail the
// fewest of the variable's validations.
func (s *SearchSpace) pickSamplesThatPassValidations(evaluator *eval.Evaluator, root *Input) {
	if len(root.Variable.Conditions) == 0 || root.isPinnedToOneValue() {
		return
	}
	refusals := func(choice *ValueChoice) int {
		values, ok := s.RootVariableValues(InputSet{s.assignChoiceID(new(*choice))})
		if !ok {
			return len(root.Variable.Conditions) + 1
		}
		run, count := evaluator.StartEvaluation(values), 0
		for _, condition := range root.Variable.Conditions {
			if answer, _ := run.EvaluateCondition(condition); answer == eval.Refused {
				count++
			}
		}
		return count
	}
	// Two rounds are needed, because one rejected sample value can hide that a change to another has helped.
	for range 2 {
		for _, in := range root.WithDescendants() {
			if in.placeholder == nil || !slices.ContainsFunc(root.Variable.Conditions, func(condition *eval.Node) bool { return slices.Contains(s.dataflowOfNode(condition).inputsRead(), in) }) {
				continue
			}
			fewest := refusals(in.placeholder)
			for _, candidate := range slices.Concat(in.primitiveChoices(), in.sampleStringsInEveryFormat()) {
				if fewest == 0 {
					break
				}
				// If both fail equally many validations, prefer a value that the module names to one that check
				// made up.
				count := refusals(candidate)
				winsTie := count == fewest && in.placeholder.Source == Generated && candidate.Source == FromModule && !compare.IsBlank(candidate.Value)
				if count < fewest || winsTie {
					in.placeholder, fewest = candidate, count
				}
			}
		}
	}
	s.recomputeValueWhenUnset(root)
}
