package preflight

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/tfwitness/tfwitness/internal/base/shell"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// CheckProvisionersDoNotRunTerraform returns an error if a local-exec provisioner might start a nested Terraform or
// OpenTofu that tfwitness would break. The nested process would inherit tfwitness's TF_REATTACH_PROVIDERS, skip
// installing those providers, and fail. A command that cannot be analysed also gives an error.
//
// A provisioner that finds Terraform through PATH is allowed. For that case, the method calls installPathShims, which
// puts wrapper scripts on PATH that restore TF_REATTACH_PROVIDERS before they run Terraform. installPathShims reports
// whether it succeeded.
func (s *TerraformRunSetup) CheckProvisionersDoNotRunTerraform(installPathShims func() bool) error {
	if s.Invocation.Command != "apply" && s.Invocation.Command != engine.TestCommand {
		return nil
	}
	var modules []*config.Module
	for _, tree := range s.ModuleTrees() {
		modules = slices.AppendSeq(modules, tree.Root.SelfAndDescendants())
	}
	for _, module := range modules {
		for _, provisioner := range localExecProvisioners(module) {
			command := readLocalExecCommand(provisioner, module, s.Invocation)
			if err := s.checkCommandDoesNotRunTerraform(command, installPathShims); err != nil {
				return fmt.Errorf("the provisioner at %s line %d %w. An engine that it starts would fail in a watched run. "+
					`To watch this run, add %s = "" to the provisioner's environment argument`,
					provisioner.DeclRange.Filename, provisioner.DeclRange.Start.Line, err, engine.ReattachVariable)
			}
		}
	}
	return nil
}

func localExecProvisioners(module *config.Module) []*config.Provisioner {
	var provisioners []*config.Provisioner
	for _, removed := range module.Removed {
		provisioners = append(provisioners, removed.Provisioners...)
	}
	for _, address := range slices.Sorted(maps.Keys(module.Resources)) {
		provisioners = append(provisioners, module.Resources[address].Provisioners...)
	}
	return slices.DeleteFunc(provisioners, func(provisioner *config.Provisioner) bool { return provisioner.Type != "local-exec" })
}

// checkCommandDoesNotRunTerraform returns an error if a provisioner's command might run Terraform or OpenTofu. The
// error's text is a phrase without a subject, such as "changes PATH and runs terraform". The caller puts "the
// provisioner at main.tf line 3" in front of it.
func (s *TerraformRunSetup) checkCommandDoesNotRunTerraform(command localExecCommand, installPathShims func() bool) error {
	if command.setsReattachVariable {
		return nil
	}
	isShimmed := func(program string) bool {
		return program == filepath.Base(program) && s.Engine.ProgramNeedsShim(program)
	}
	programs, err := shell.StartedProgramFinder{
		Env:      s.Invocation.Env,
		Dir:      command.dir,
		IsKnown:  func(program string) bool { return isKnownNotToRunTerraform(program) || isShimmed(program) },
		Variable: engine.ReattachVariable,
	}.ProgramsStartedBy(command.args)
	if err != nil {
		return err
	}
	mayPassShims := programs.ChangesPath || command.maySetPath
	for _, program := range programs.Names {
		switch {
		case isKnownNotToRunTerraform(program):
		case !isShimmed(program):
			return fmt.Errorf("runs %s, and tfwitness cannot tell what that starts", filepath.Base(program))
		case mayPassShims:
			return fmt.Errorf("changes PATH and runs %s", program)
		case !installPathShims():
			return errors.New("runs an engine, and tfwitness cannot put its shims first on PATH")
		}
	}
	return nil
}
