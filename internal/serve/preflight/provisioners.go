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

// CheckProvisionersStartNoEngine returns an error if a local-exec provisioner might start another engine. That engine would
// inherit our TF_REATTACH_PROVIDERS, skip installing those providers, and fail. A command that cannot be read
// counts as one that might.
//
// An engine that is found through PATH is safe if tfwitness puts shims of its own first on PATH. makeShims is
// called in that case, and reports whether the shims are in place.
func (s *EngineRunSetup) CheckProvisionersStartNoEngine(makeShims func() bool) error {
	// Provisioners run only in an apply.
	if s.Invocation.Command != "apply" {
		return nil
	}
	for module := range s.Tree.Root.All() {
		for _, provisioner := range localExecProvisioners(module) {
			command := readLocalExecCommand(provisioner, module, s.Invocation)
			if err := s.checkCommandStartsNoEngine(command, makeShims); err != nil {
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

// checkCommandStartsNoEngine returns an error if a provisioner's command might start an engine. The error's text is a
// clause about the provisioner, such as "runs make".
func (s *EngineRunSetup) checkCommandStartsNoEngine(command localExecCommand, makeShims func() bool) error {
	if command.setsReattachVariable {
		return nil
	}
	isShimmed := func(program string) bool {
		return program == filepath.Base(program) && s.Engine.ProgramNeedsShim(program)
	}
	programs, err := shell.StartedProgramFinder{
		Env:      s.Invocation.Env,
		Dir:      command.dir,
		IsKnown:  func(program string) bool { return isKnownNotToStartEngine(program) || isShimmed(program) },
		Variable: engine.ReattachVariable,
	}.ProgramsStartedBy(command.args)
	if err != nil {
		return err
	}
	mayPassShims := programs.ChangesPath || command.maySetPath
	for _, program := range programs.Names {
		switch {
		case isKnownNotToStartEngine(program):
		case !isShimmed(program):
			return fmt.Errorf("runs %s, and tfwitness cannot tell what that starts", filepath.Base(program))
		case mayPassShims:
			return fmt.Errorf("changes PATH and runs %s", program)
		case !makeShims():
			return errors.New("runs an engine, and tfwitness cannot put its shims first on PATH")
		}
	}
	return nil
}
