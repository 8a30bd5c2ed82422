package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tfwitness/tfwitness/internal/explain"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

func (a *tfwitnessCLI) newExplainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain LOG...",
		Short: "Find lost values and API warnings in a TF_LOG file",
		Long: `Read the log of a run that was made without tfwitness. Report the values that did not take
effect, and the API warnings that a provider did not pass on.

LOG is a text or JSON log of OpenTofu, or of Terraform 0.12 or later. Use - for standard input.
A log written with TF_LOG=warn shows lost values. One with TF_LOG=debug shows API warnings too.`,
		Example: `  TF_LOG=debug TF_LOG_PATH=apply.log terraform apply
  tfwitness explain apply.log`,
		Args: requireFileArguments("log"),
		RunE: func(_ *cobra.Command, names []string) error { return a.runExplainCommand(names) },
	}
}

func (a *tfwitnessCLI) runExplainCommand(logPaths []string) error {
	r, err := a.newCommandRunInWorkingDir(commandInfo{command: "explain"})
	if err != nil {
		return err
	}
	profiles, faults := profile.BuiltinCatalog().WithProfilesFromHCLBlocks(r.settings.Profiles)
	if faults.HasErrors() {
		return faults
	}
	explainer := explain.New(explain.Options{ShowValues: r.settings.ShowValues, Profiles: profiles, Secrets: r.secrets})
	for _, name := range logPaths {
		if err := a.feedTerraformLogToAnalyzer(explainer, name); err != nil {
			return err
		}
	}
	result := explainer.Result()
	result.Root = r.root.Dir
	if len(result.Findings) > 0 {
		// Ignore errors in loading the configuration. The working directory may hold only a part of the configuration
		// that produced the log, or none of it.
		tree, _ := r.rootModuleConfigLoader(result.Engine)()
		explain.SetSourceLocations(result.Findings, tree)
	}
	a.status = r.applyAcceptRulesAndPublishReport(result, exitOK)
	return nil
}

func (a *tfwitnessCLI) feedTerraformLogToAnalyzer(explainer *explain.TerraformLogAnalyzer, name string) error {
	log, err := a.openFileOrStdin(name)
	if err != nil {
		return err
	}
	defer log.Close()
	if name == standardInput {
		name = "standard input"
	}
	if err := explainer.AnalyzeLogFile(name, log); err != nil {
		return fmt.Errorf("cannot explain %s: %w", name, err)
	}
	return nil
}
