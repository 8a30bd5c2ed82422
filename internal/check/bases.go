package check

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/space"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// base is a set of inputs that someone wrote.
type base struct {
	set, borrowed space.Set
	// isUsers tells the user's own inputs from an example's.
	isUsers bool
}

const (
	maxExamples     = 100
	maxExampleDepth = 3
)

// readBases gives the inputs that the engine would use, those with each further variable file in
// the root, and those of the examples. It lists the files that it could not use.
func (c *checker) readBases(options Options, given []config.Assignment) ([]base, []finding.Unverified) {
	var unusable []finding.Unverified
	own := [][]config.Assignment{given}
	for _, name := range otherVarFiles(options.Root) {
		assignments, diags := config.ReadVarFile(options.Root, name, c.tree.Root)
		if diags = append(diags, c.admit(assignments)...); diags.HasErrors() {
			unusable = append(unusable, finding.Unverified{Address: name, Reason: "not used as inputs: " + diags[0].Summary})
		} else {
			own = append(own, append(slices.Clone(given), assignments...))
		}
	}
	for _, assignments := range own {
		for _, assignment := range assignments {
			c.space.LearnSecrets(assignment.Name, assignment.Value, c.secrets)
		}
	}
	var bases []base
	add := func(values map[string]cty.Value, isUsers bool) {
		set := c.space.Base(values, c.secrets)
		if len(set) > 0 {
			bases = append(bases, base{set, c.space.Borrowed(set), isUsers})
		}
		if exact := c.space.WithSecrets(values, c.secrets); isUsers && exact.HoldsSecret() {
			bases = append(bases, base{set: exact})
		}
	}
	for _, assignments := range own {
		values := map[string]cty.Value{}
		for _, assignment := range assignments {
			values[assignment.Name] = assignment.Value
			// -var gives text, whatever the type.
			if ty := c.tree.Root.Variables[assignment.Name].Type; ty.IsPrimitiveType() {
				values[assignment.Name], _ = c.tree.Root.Variables[assignment.Name].Convert(assignment.Value)
			}
		}
		add(values, true)
	}
	for _, values := range c.exampleInputs(options) {
		add(values, false)
	}
	return bases, unusable
}

func otherVarFiles(root string) []string {
	names, _ := fs.Glob(os.DirFS(root), "*.tfvars*")
	automatic := config.AutomaticVarFiles(root)
	return slices.DeleteFunc(names, func(name string) bool {
		return path.Ext(strings.TrimSuffix(name, ".json")) != ".tfvars" || slices.Contains(automatic, name)
	})
}

// exampleInputs gives the arguments of each call to this module under examples/. An example that
// cannot be read is passed over: it is not what is being checked.
func (c *checker) exampleInputs(options Options) []map[string]cty.Value {
	var all []map[string]cty.Value
	_ = fs.WalkDir(os.DirFS(options.Root), "examples", func(dir string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return nil
		case strings.HasPrefix(entry.Name(), ".") || strings.Count(dir, "/") > maxExampleDepth || len(all) >= maxExamples:
			return fs.SkipDir
		}
		all = append(all, c.callsInExample(filepath.Join(options.Root, dir), dir, options.Dialect)...)
		return nil
	})
	return all
}

func (c *checker) callsInExample(onDisk, dir string, dialect config.Dialect) []map[string]cty.Value {
	example, diags := config.LoadAlone(onDisk, dialect)
	if diags.HasErrors() {
		return nil
	}
	// A stand-in that takes any value, since converting one would fill in every optional attribute.
	standIn := &config.Module{Variables: map[string]*config.Variable{}}
	for name := range c.tree.Root.Variables {
		standIn.Variables[name] = &config.Variable{Name: name, Type: cty.DynamicPseudoType, Nullable: true}
	}
	maps.DeleteFunc(example.Calls, func(_ string, call *config.Call) bool { return !c.isCallToRoot(call, dir) })
	for _, call := range example.Calls {
		call.Child, call.Enabled = standIn, nil
	}
	if len(example.Calls) == 0 {
		return nil
	}
	program, diags := eval.Compile(example, eval.Environment{Dir: onDisk})
	if diags.HasErrors() {
		return nil
	}
	run := program.NewEvaluator().Run(eval.Defaults)
	var all []map[string]cty.Value
	for _, name := range slices.Sorted(maps.Keys(example.Calls)) {
		values := map[string]cty.Value{}
		for _, visit := range slices.Backward(run.Evaluate(program.Root.Objects["module."+name]).Visits) {
			if visit.Site.Receiver != nil {
				values[visit.Site.Name] = visit.Value.Value
			}
		}
		all = append(all, values)
	}
	return all
}

// isCallToRoot also takes a call by the module's published name, which it knows by its arguments.
func (c *checker) isCallToRoot(call *config.Call, dir string) bool {
	if strings.HasPrefix(call.Source, ".") {
		return path.Join(dir, call.Source) == "."
	}
	if _, afterScheme, found := strings.Cut(call.Source, "://"); strings.Contains(afterScheme, "//") || !found && strings.Contains(call.Source, "//") {
		return false
	}
	for name := range call.Arguments {
		if c.tree.Root.Variables[name] == nil {
			return false
		}
	}
	for name, variable := range c.tree.Root.Variables {
		if variable.Required() && call.Arguments[name] == nil {
			return false
		}
	}
	const distinctive = 4
	return len(call.Arguments) >= min(distinctive, len(c.tree.Root.Variables))
}
