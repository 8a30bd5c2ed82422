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
	// automationVariable is the environment variable that stops tofu and terraform from ending a plan with advice on
	// what to run next.
	automationVariable = "TF_IN_AUTOMATION"
	// ownAutomationValue is the value to which tfwitness sets TF_IN_AUTOMATION, so that it can later tell its own
	// setting from the user's.
	ownAutomationValue = "tfwitness"
	// defaultColumns is the line width that tofu and terraform assume when their output is not a terminal.
	defaultColumns = 78
)

// WithoutPlanNextStepsAdvice returns a copy of the invocation with TF_IN_AUTOMATION set, which stops Terraform from
// ending a plan with advice on what to run next. tfwitness needs this when it adds -out to get a plan file for its own
// use, because Terraform would advise the user to apply that file. adviceWasOn is false if the user had already
// set TF_IN_AUTOMATION.
func (i Invocation) WithoutPlanNextStepsAdvice() (changed Invocation, adviceWasOn bool) {
	if i.Env.Get(automationVariable) != "" {
		return i, false
	}
	i.Env = i.Env.WithVariables(automationVariable + "=" + ownAutomationValue)
	return i, true
}

// WithoutInjectedTFInAutomation removes TF_IN_AUTOMATION from an environment if tfwitness set it, so that providers do
// not see it. A value that the user set is kept.
func WithoutInjectedTFInAutomation(env environ.Environ) environ.Environ {
	if env.Get(automationVariable) == ownAutomationValue {
		return env.WithoutVariables(automationVariable)
	}
	return env
}

// PrintUnsavedPlanNote prints Terraform's note "You didn't use the -out option to save this plan". When tfwitness adds
// -out to get a plan file for itself, Terraform omits the note. Printing it here keeps the output the same as it is
// without tfwitness.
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
	if !in.IsBoolFlagSet("no-color") {
		rule = "\x1b[90m" + rule + "\x1b[0m"
	}
	note := fmt.Sprintf("Note: You didn't use the -out option to save this plan, so %s can't guarantee to take exactly "+
		`these actions if you run "%s apply" now.`, product, command)
	_, _ = io.WriteString(stdout, rule+"\n\n"+wordwrap.WrapString(note, uint(columns-1))+"\n")
}
