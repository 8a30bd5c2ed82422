// Package space works out which values are worth trying for a module's variables, which
// expressions each can affect, and whose idea each was.
package space

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Space is the inputs of one module. It is safe for concurrent use.
type Space struct {
	module  *eval.Module
	roots   map[*eval.Object]*Input
	origins map[*eval.Site]*origin
	parts   map[*eval.Site][]part
	uses    map[*eval.Site]*use
	guards  map[*eval.Object][]*eval.Site
	// floor holds each variable's value where no choice is made for it.
	floor  map[*eval.Object]*eval.Value
	lastID atomic.Uint64

	mutex  sync.RWMutex
	values map[eval.Hash]*eval.Value
}

// New studies a program. It lets the stand-ins for sensitive values into child modules, so call it
// before evaluating anything.
func New(program *eval.Program) *Space {
	s := &Space{
		module: program.Root,
		roots:  map[*eval.Object]*Input{}, parts: map[*eval.Site][]part{},
		origins: map[*eval.Site]*origin{}, uses: map[*eval.Site]*use{},
		guards: map[*eval.Object][]*eval.Site{}, floor: map[*eval.Object]*eval.Value{}, values: map[eval.Hash]*eval.Value{},
	}
	var roots []*Input
	for _, object := range program.Objects {
		if variable := object.Variable; variable != nil && object.Module == program.Root {
			root := &Input{Variable: object, Name: object.Name, Type: variable.Type, Default: variable.Default, defaults: variable.TypeDefaults, declared: true}
			root.secret = variable.Secret()
			root.declareParts()
			s.roots[object], roots = root, append(roots, root)
		}
	}
	var sites []*eval.Site
	for _, object := range program.Objects {
		sites = append(slices.AppendSeq(sites, object.AllSites()), object.Guards...)
	}
	for _, site := range sites {
		s.noteDestination(site)
	}
	for _, site := range program.ProviderArguments {
		if site.IsSecret() || redact.LooksSecret(site.Name) {
			s.origin(site).keepSecret()
		}
	}
	slices.SortFunc(roots, func(a, b *Input) int { return cmp.Compare(a.Name, b.Name) })
	s.prepare(program, roots)
	for _, site := range sites {
		s.uses[site] = s.use(site)
		if site.Role == eval.Guard {
			s.noteGuard(site)
		}
	}
	return s
}

// noteDestination traces a site, and tells the inputs that reach it where they end up.
func (s *Space) noteDestination(site *eval.Site) {
	value := s.origin(site)
	if site.IsSecret() {
		value.keepSecret()
	}
	switch {
	case site.Receiver != nil:
		// Only our stand-ins may enter a sensitive variable: no literal, and no default.
		site.Conceal = site.Conceal && (!value.passesThrough() || slices.ContainsFunc(value.flat().is, (*Input).hasContentByDefault))
		value.is.usedAs(site.Receiver.Type)
		for _, text := range describedValues(site.Receiver.Description, "") {
			value.is.guess(cty.StringVal(text))
		}
	case site.Role == eval.Count:
		value.is.usedAs(cty.Number)
		value.is.guess(cty.Zero)
		value.is.guess(cty.NumberIntVal(1))
	case site.Role == eval.ForEach:
		value.is.usedAs(cty.Map(cty.DynamicPseudoType))
	case site.Role == eval.Argument && site.Field != nil:
		value.is.usedAs(site.Field.Type)
		receivers := value.is
		if site.Field.Type.IsCollectionType() {
			receivers = value.elements().is
		}
		for _, in := range receivers {
			if formatOfName(in.argument) == "" {
				in.argument = site.Name
			}
		}
	}
}

// prepare numbers the inputs, and settles their fillers and then their choices.
func (s *Space) prepare(program *eval.Program, roots []*Input) {
	var all []*Input
	for _, root := range roots {
		root.readDescription(program.Root)
		all = append(all, root.family()...)
	}
	for i, in := range all {
		in.id = i
		if in.shape().IsPrimitiveType() {
			in.filler = in.scalars()[0]
		}
	}
	for _, root := range roots {
		s.settleFloor(root)
	}
	evaluator := program.NewEvaluator()
	for _, root := range roots {
		s.satisfyValidations(evaluator, root)
	}
	for _, in := range all {
		in.Choices = in.choices()
		if in.filler != nil && in.filler.Source == Invented {
			in.spares = in.spareTexts()
		}
		for _, choice := range slices.Concat(in.Choices, in.spares) {
			s.identify(choice)
		}
	}
}

func (s *Space) identify(choice *Choice) *Choice {
	choice.id = s.lastID.Add(1)
	return choice
}

func (s *Space) settleFloor(root *Input) {
	clear(s.values)
	s.floor[root.Variable] = cmp.Or(s.assigned(root, nil), unknown)
}

// readDescription takes the values that a description lists, unless they are the names of other
// variables, as in "set either `name` or `name_prefix`".
func (in *Input) readDescription(module *eval.Module) {
	described, defaultText := in, ""
	if element := in.children[anyElement]; element != nil && isSequence(in.Type) {
		described = element
	}
	if value := described.in(in.Default); value != cty.NilVal && value.Type() == cty.String && value.IsKnown() && !value.IsNull() {
		defaultText = value.AsString()
	}
	texts := describedValues(in.Variable.Variable.Description, defaultText)
	if !slices.ContainsFunc(texts, func(text string) bool { return module.Objects["var."+text] == nil }) {
		return
	}
	for _, text := range texts {
		if text == "null" {
			described.nullExpected = true
		} else if described.shape().IsPrimitiveType() {
			described.stated = addValue(described.stated, cty.StringVal(text))
		}
	}
}

// satisfyValidations changes the fillers of a variable to those that its validations like best.
func (s *Space) satisfyValidations(evaluator *eval.Evaluator, root *Input) {
	if len(root.Variable.Guards) == 0 {
		return
	}
	refusals := func(choice *Choice) int {
		values, ok := s.Inputs(Set{s.identify(new(*choice))})
		if !ok {
			return len(root.Variable.Guards) + 1
		}
		run, count := evaluator.Run(values), 0
		for _, guard := range root.Variable.Guards {
			if verdict, _ := run.Judge(guard); verdict == eval.Refused {
				count++
			}
		}
		return count
	}
	// One bad filler can hide that another has been mended, so there is a second round.
	for range 2 {
		for _, in := range root.family() {
			if in.filler == nil || !slices.ContainsFunc(root.Variable.Guards, func(guard *eval.Site) bool { return slices.Contains(s.origin(guard).reads(), in) }) {
				continue
			}
			fewest := refusals(in.filler)
			for _, candidate := range slices.Concat(in.scalars(), in.spareTexts()) {
				if fewest == 0 {
					break
				}
				// With nothing to choose between them, what the module names is the better bet.
				if count := refusals(candidate); count < fewest || count == fewest && in.filler.Source > candidate.Source && !isBlank(candidate.Value) {
					in.filler, fewest = candidate, count
				}
			}
		}
	}
	s.settleFloor(root)
}
