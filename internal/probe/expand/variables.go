package expand

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// readVariables reads the values of the root module's variables from the same flags, files and environment variables
// that Terraform was given.
func (m *ExpandedRootModule) readVariables() error {
	in, root := m.options.Invocation, m.tree.Root
	options := in.VarOptions()
	files := config.AutoLoadedVarFilesInFolders(in.Root)
	for _, option := range options {
		if option.IsFile {
			files = append(files, option.Text)
		}
	}
	m.Variables = map[string]cty.Value{}
	m.inputs = map[string]*eval.HashedValue{}
	given := map[string]cty.Value{}
	if slices.ContainsFunc(files, func(name string) bool { return !canReadFileTwice(in.AbsolutePath(name)) }) {
		// A -var-file is a pipe, which Terraform has already consumed and which cannot be read again. So treat every
		// input variable as unknown. The resource arguments that use the variables are filled in later from
		// Terraform's plan.
		for name := range root.Variables {
			given[name] = cty.DynamicVal
		}
	} else {
		assignments, diags := config.ReadVariableAssignments(in.Root, root, in.Env, options)
		if diags.HasErrors() {
			return fmt.Errorf("cannot read the variables: %w", diags)
		}
		for _, assignment := range assignments {
			given[assignment.Name] = assignment.Value
		}
	}
	for name, variable := range root.Variables {
		m.inputs[name] = eval.NewHashedValue(givenOrDefaultVariableValue(variable, given[name]))
		m.Variables[name] = m.inputs[name].Value
	}
	return nil
}

func canReadFileTwice(path string) bool {
	info, err := os.Stat(path)
	// A path such as /dev/stdin or /proc/self/fd/3 means a different file in each process.
	isDescriptor := strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/")
	return err == nil && info.Mode().IsRegular() && !isDescriptor
}

// givenOrDefaultVariableValue returns the value that the user gave to a variable, or the variable's default if the
// parameter given is cty.NilVal. If the user gave the value, the result has a cty mark which says that the value comes
// from outside the .tf files. If the variable is secret, the result is also marked as secret.
func givenOrDefaultVariableValue(variable *config.Variable, given cty.Value) cty.Value {
	value := cty.DynamicVal
	if given == cty.NilVal && !variable.Required() {
		value = variable.Default
	} else if given != cty.NilVal {
		if converted, err := eval.ConvertToVariableValue(variable, given); err == nil {
			value = converted.Mark(funcs.Outside)
		}
	}
	if variable.IsSensitiveOrEphemeral() {
		return value.Mark(funcs.Secret)
	}
	return value
}

// RegisterSecretsForRedaction adds the module's secrets to the set of secrets that are hidden in all output. It looks
// for them in the source code, and in the values that the user gave to the root module's variables.
func (m *ExpandedRootModule) RegisterSecretsForRedaction(into *redact.Secrets) {
	into.AddFromModuleSource(m.tree.Root)
	isInSource := m.tree.NewSourceTextSearchFunc()
	for name, variable := range m.tree.Root.Variables {
		if variable.IsSensitiveOrEphemeral() {
			into.AddAllValuesAndMapKeysAsSecrets(m.Variables[name])
		} else {
			into.AddExternallySetVariableValue(name, m.Variables[name], isInSource)
		}
	}
}
