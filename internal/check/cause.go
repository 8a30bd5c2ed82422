package check

import (
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// causeOf returns the text by which the search's issues are folded. Two warnings have one cause if
// the same inputs meet the same refusal. Two notes have one if the same variables are to blame in the same way.
func causeOf(found issue.Issue, space *inputs.Space, tree *config.Tree) string {
	if found.Node == nil {
		return ""
	}
	dependencies := space.Of(found.Nodes()...)
	if found.Severity != finding.Note {
		if found.Reporter == issue.ByEngine {
			dependencies = space.OfRange(found.Node, found.Culprit)
		}
		// A constant that is wrong in two places has to be mended in both.
		if len(dependencies.Reads()) == 0 || found.OnlyAsRoot {
			return ""
		}
		return fmt.Sprint(found.FindingKind(), found.Summary, found.Messages, sourceText(found, tree), addresses(dependencies.Reads()))
	}
	switch found.NoteReason {
	case issue.UnexpectedNull:
		return string(found.NoteReason)
	case issue.GeneratedValue:
		// That a provider refuses a value which the module only passes on says nothing about the module.
		if found.Kind == finding.InvalidValue && len(dependencies.Unchanged()) > 0 {
			return string(found.NoteReason)
		}
	case issue.OptInDeprecation, issue.CallersConflict:
		return fmt.Sprint(found.NoteReason, found.Object.Address)
	}
	return fmt.Sprint(found.NoteReason, blamedVariables(found, dependencies))
}

// sourceText returns the failing expression of an engine's error, with the module that it is in.
func sourceText(found issue.Issue, tree *config.Tree) string {
	if found.Reporter != issue.ByEngine {
		return found.Path
	}
	at := found.Culprit
	if at.Empty() {
		at = found.Range
	}
	return found.Object.Module.Config.Dir + tree.Text(at)
}

// blamedVariables returns the variables that a note's inputs set and that reach its fault, or else all that they set.
func blamedVariables(found issue.Issue, dependencies inputs.Dependencies) []string {
	var all, reaching []string
	for _, choice := range found.Inputs {
		all = append(all, choice.Input.Variable.Name)
		if slices.ContainsFunc(dependencies.Reads(), func(in *inputs.Input) bool { return in.Variable == choice.Input.Variable }) {
			reaching = append(reaching, choice.Input.Variable.Name)
		}
	}
	if len(reaching) > 0 {
		return slices.Compact(reaching)
	}
	if len(all) == 0 {
		return []string{found.Place()}
	}
	return slices.Compact(all)
}

func addresses(all []*inputs.Input) []string {
	var texts []string
	for _, in := range all {
		texts = append(texts, in.Address())
	}
	slices.Sort(texts)
	return texts
}
