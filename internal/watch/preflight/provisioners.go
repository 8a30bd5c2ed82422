package preflight

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/tf/config"
)

const (
	maxScripts    = 32
	maxScriptSize = 256 << 10
)

// localCommand is a local-exec provisioner.
type localCommand struct {
	*config.Provisioner
	module *config.Module
}

func (s *Setup) localCommands() []localCommand {
	// Provisioners run only in an apply.
	if s.Invocation.Command != "apply" {
		return nil
	}
	var found []localCommand
	for module := range s.Tree.Root.All() {
		provisioners := slices.Clone(module.RemovedProvisioners)
		for _, address := range slices.Sorted(maps.Keys(module.Resources)) {
			provisioners = append(provisioners, module.Resources[address].Provisioners...)
		}
		for _, provisioner := range provisioners {
			if provisioner.Type == "local-exec" {
				found = append(found, localCommand{provisioner, module})
			}
		}
	}
	return found
}

// RunsLocalCommands reports whether the engine may start programs of the user's, which inherit
// the variable that points at our providers.
func (s *Setup) RunsLocalCommands() bool { return len(s.localCommands()) > 0 }

// CheckProvisioners looks, in each command and in the scripts that it names, for a nested engine
// that would inherit that variable. Its init would then install no provider that we serve.
// shimmed says that an engine which is found through PATH does not inherit it.
func (s *Setup) CheckProvisioners(shimmed bool) error {
	invocation := s.Invocation
	for _, command := range s.localCommands() {
		text, workingDir := s.sourceOf(command, "command", "interpreter", "environment"), s.sourceOf(command, "working_dir")
		moduleDir := invocation.Resolve(command.module.Dir)
		dirs := []string{invocation.Root, moduleDir}
		for _, word := range pathsIn(workingDir) {
			dirs = append(dirs, invocation.Resolve(word), filepath.Join(invocation.Root, word), filepath.Join(moduleDir, word))
		}
		if mayInherit(withScripts(text, dirs), shimmed) {
			return fmt.Errorf("the provisioner at %s line %d may run an engine that cannot be kept from our providers", command.DeclRange.Filename, command.DeclRange.Start.Line)
		}
	}
	return nil
}

func (s *Setup) sourceOf(command localCommand, arguments ...string) string {
	var text []byte
	for _, name := range arguments {
		content, _, _ := command.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
		if attribute := content.Attributes[name]; attribute != nil {
			at := attribute.Expr.Range()
			text = append(append(text, at.SliceBytes(s.Tree.Files[at.Filename].Bytes)...), '\n')
		}
	}
	return string(text)
}

func pathsIn(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`\\,;&|<>=()[]{}", r) })
}

// withScripts appends the small text files that a command names, and those that they name in turn.
// A word such as "${path.module}/run.sh" loses its start, so it is tried below each folder too.
func withScripts(command string, dirs []string) string {
	texts, seen := []string{command}, map[string]bool{}
	for i := 0; i < len(texts); i++ {
		for _, word := range pathsIn(texts[i]) {
			if word == "make" {
				word = "Makefile"
			}
			for _, dir := range append(dirs, "/") {
				path := filepath.Join(dir, word)
				if seen[path] || len(texts) > maxScripts {
					continue
				}
				seen[path] = true
				if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && info.Size() <= maxScriptSize {
					if script, err := os.ReadFile(path); err == nil && !slices.Contains(script, 0) {
						texts = append(texts, string(script))
					}
				}
			}
		}
	}
	return strings.Join(texts, "\n")
}

// mayInherit reports whether a command may start an engine past the shims, if there are any.
func mayInherit(text string, shimmed bool) bool {
	const (
		subcommand = `["'\\]*[ ,]+["']?(-chdir|init\b|plan\b|destroy\b|validate\b|output\b|refresh\b|apply`
		byPath     = `/(terraform|tofu)[\w.-]*` + subcommand + `\b|import\b|state\b|show\b|test\b|workspace\b)`
		// Many tools have an apply, but these options are the engines' own.
		byVariable = `(\}|\$\w+|\$\(\w+\))` + subcommand + ` +-(auto|input|no-color|var))`
		byName     = `\b(terraform|tofu|terragrunt)` + subcommand + `\b|run\b)`
		newPath    = `\bPATH"?\s*[=:]|sh["', ]+(-l|--login)|\b(asdf|mise|direnv) exec\b`
	)
	matches := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(text) }
	passesShims := !shimmed || matches(newPath)
	return matches(byPath) || matches(byVariable) || matches(byName) && passesShims
}
