package engine

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"golang.org/x/term"

	"github.com/tfwitness/tfwitness/internal/base/environ"
)

const (
	// automationVariable keeps the engine from ending a plan with advice on what to run next.
	automationVariable = "TF_IN_AUTOMATION"
	// ownAutomationValue tells the variable that tfwitness has set from one that the user has.
	ownAutomationValue = "tfwitness"
	// defaultColumns is the width that the engines assume when their output is no terminal.
	defaultColumns = 78
)

// WithoutNextSteps returns the same run, but without the advice at the end of a plan. It is for a plan that is saved
// only for tfwitness, since the engine would tell the user to apply that file. It returns false if the user has
// switched the advice off already.
func (i Invocation) WithoutNextSteps() (quiet Invocation, wasOn bool) {
	if i.Env.Get(automationVariable) != "" {
		return i, false
	}
	i.Env = i.Env.With(automationVariable + "=" + ownAutomationValue)
	return i, true
}

// WithNextStepsRestored takes out of an engine's environment what WithoutNextSteps has added, so that no provider sees it.
func WithNextStepsRestored(env environ.Environ) environ.Environ {
	if env.Get(automationVariable) == ownAutomationValue {
		return env.Without(automationVariable)
	}
	return env
}

// PrintUnsavedPlanNote prints the note with which the engine ends a plan that has changes and was not saved.
// With it, the output of a plan that was run WithoutNextSteps is the same as that of the bare engine.
func (e Engine) PrintUnsavedPlanNote(in Invocation, stdout *os.File) {
	product, command := "Terraform", Terraform
	if e.Name() == Tofu {
		product, command = "OpenTofu", Tofu
	}
	columns := defaultColumns
	if width, _, err := term.GetSize(int(stdout.Fd())); err == nil && width > 1 {
		columns = width
	}
	rule := "\n" + strings.Repeat("─", columns-1)
	if !in.Has("no-color") {
		rule = "\x1b[90m" + rule + "\x1b[0m"
	}
	note := fmt.Sprintf("Note: You didn't use the -out option to save this plan, so %s can't guarantee to take exactly "+
		`these actions if you run "%s apply" now.`, product, command)
	_, _ = io.WriteString(stdout, rule+"\n\n"+wordwrap.WrapString(note, uint(columns-1))+"\n")
}
