package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfwitness/tfwitness/internal/cli/settings"
)

func addShellCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd("completion")
	choices := settings.AllowedValuesByOption()
	choices["engine"] = []string{"tofu", "terraform"}
	for name, values := range choices {
		// The error can be ignored. The call fails only for an undeclared flag, and every name here is that of
		// a declared flag.
		_ = root.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
}

// completeTerraformSubcommand provides shell completions. For the first argument it offers the subcommands that both
// Terraform and OpenTofu have. For later arguments it lets the shell complete file names.
func completeTerraformSubcommand(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	commands := strings.Fields(`apply console destroy fmt force-unlock get graph import init login
		logout output plan providers refresh show state taint test untaint validate version workspace`)
	return slices.DeleteFunc(commands, func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveNoFileComp
}
