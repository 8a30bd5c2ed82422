package inputs

import (
	"iter"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// keepSecret marks every input whose content or keys may be part of the value.
func (o *dataflow) keepSecret() {
	whole := derived(o)
	if whole.holdsKeys {
		whole.from = union(whole.from, whole.sizes)
	}
	for _, in := range whole.from {
		in.secret = true
	}
}

// replaceSecrets returns a value in which replace has changed each secret or unknown part.
//
// Several inputs can stand for one part: the entry "a" of a map is both var.users["a"] and
// each.value. It is secret if any of them is, or if its name or its text says so.
func replaceSecrets(matching inputList, name string, value cty.Value, secrets *redact.Secrets, replace func(*Input, cty.Value) cty.Value) cty.Value {
	if funcs.HoldsNothing(value) {
		return value
	}
	in := matching[0]
	isMarked := slices.ContainsFunc(matching, func(in *Input) bool { return in.secret })
	if isMarked || !value.IsKnown() || looksSecret(name, value, secrets) {
		return replace(in, value)
	}
	return in.mapParts(value, func(part *Input, key string, element cty.Value) cty.Value {
		if secrets.Holds(key) {
			replace(part, cty.StringVal(key))
			return cty.NilVal
		}
		parts := inputList{part}
		for _, whole := range matching {
			parts = append(parts, whole.partsMatching(key)...)
		}
		if isSequence(value.Type()) {
			key = name
		}
		return replaceSecrets(parts, key, element, secrets, replace)
	})
}

func looksSecret(name string, value cty.Value, secrets *redact.Secrets) bool {
	if value.Type() != cty.String {
		return false
	}
	return redact.LooksSecret(name) || redact.NamesCredential(name) || redact.HoldsCredential(value) || secrets.Holds(value.AsString())
}

func (in *Input) partsMatching(key string) inputList {
	return slices.DeleteFunc(inputList{in.children[key], in.children[anyElement]}, func(part *Input) bool { return part == nil })
}

// LearnSecrets adds to secrets the parts of a variable's value that feed something sensitive.
func (s *Space) LearnSecrets(name string, value cty.Value, secrets *redact.Secrets) {
	for root := range s.rootsOf(map[string]cty.Value{name: value}) {
		root.learnSecrets(value, secrets)
	}
}

func (in *Input) learnSecrets(value cty.Value, secrets *redact.Secrets) {
	switch {
	case in.secret:
		secrets.AddValue(value)
	case value.IsKnown() && !value.IsNull():
		in.mapParts(value, func(_ *Input, key string, element cty.Value) cty.Value {
			for _, part := range in.partsMatching(key) {
				part.learnSecrets(element, secrets)
			}
			return element
		})
	}
}

// WithSecrets turns the user's values into a set just as they are. Choices that hold a secret are marked.
func (s *Space) WithSecrets(values map[string]cty.Value, secrets *redact.Secrets) Set {
	var set Set
	for root, value := range s.rootsOf(values) {
		choice := &Choice{Input: root, Value: value, Source: Supplied}
		replaceSecrets(inputList{root}, root.Name, value, secrets, func(_ *Input, part cty.Value) cty.Value {
			choice.Secret = true
			return part
		})
		if !root.changesNothing(choice) {
			set = set.With(s.withID(choice))
		}
	}
	return set
}

// HoldsSecret reports whether any choice is a secret of the user's.
func (s Set) HoldsSecret() bool {
	return slices.ContainsFunc(s, func(choice *Choice) bool { return choice.Secret })
}

// Shown splits what Written returns into the values that may be shown, and the sorted names of the others.
func (s *Space) Shown(set Set, secrets *redact.Secrets) (shown map[string]cty.Value, hidden []string) {
	shown = s.Written(set)
	for root, value := range s.rootsOf(maps.Clone(shown)) {
		if set.within(root).HoldsSecret() || holdsKnownSecret(value, secrets) {
			hidden = append(hidden, root.Name)
			delete(shown, root.Name)
		}
	}
	return shown, hidden
}

// holdsKnownSecret finds what a set took over from a default. Our own placeholders are no secret,
// even if the user's password happens to be one.
func holdsKnownSecret(value cty.Value, secrets *redact.Secrets) bool {
	for _, part := range cty.DeepValues(value) {
		if part.Type() == cty.String && part.IsKnown() && !part.IsNull() && !isSample(part.AsString()) && secrets.HoldsWhole(part.AsString()) {
			return true
		}
	}
	return false
}

func isSample(text string) bool { return secondSample(text) != text }

// rootsOf yields each value with the input of its variable, in the order of their names.
func (s *Space) rootsOf(values map[string]cty.Value) iter.Seq2[*Input, cty.Value] {
	return func(yield func(*Input, cty.Value) bool) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if root := s.roots[s.module.Objects["var."+name]]; root != nil && !yield(root, values[name]) {
				return
			}
		}
	}
}
