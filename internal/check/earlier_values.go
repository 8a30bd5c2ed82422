package check

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// earlierValues reads the values that an earlier revision's variables would have had. A variable file
// that Git tracks is read from that revision. Whatever no revision holds, such as a -var option, an
// ignored file or a file outside the repository, has today's value in both.
type earlierValues struct {
	today *loadedModule
	// earlier has the root module of the earlier revision.
	earlier *loadedModule
}

// assignments returns the values in the engine's order, in which the last one for a name wins.
func (v earlierValues) assignments(ctx context.Context) ([]config.Assignment, hcl.Diagnostics) {
	assignments := v.asToday(v.today.assignments, func(origin string) bool { return strings.HasPrefix(origin, "TF_VAR_") })
	var sources []config.VarOption
	for _, name := range config.AutomaticVarFiles(v.earlier.dir, v.today.dir) {
		sources = append(sources, config.VarOption{IsFile: true, Text: name})
	}
	var diags hcl.Diagnostics
	for _, source := range append(sources, v.today.options.Vars...) {
		if !source.IsFile {
			name, _, _ := strings.Cut(source.Text, "=")
			assignments = append(assignments, v.asToday(v.today.assignments, originIs("-var "+name))...)
			continue
		}
		more, moreDiags := v.fromFile(ctx, source.Text, v.today.assignments)
		assignments = append(assignments, more...)
		diags = append(diags, moreDiags...)
	}
	return assignments, append(diags, v.earlier.checkValues(assignments)...)
}

// furtherFiles returns the assignments of each variable file that the engine does not read unasked.
func (v earlierValues) furtherFiles(ctx context.Context) [][]config.Assignment {
	names := slices.Concat(otherVarFiles(v.earlier.dir), otherVarFiles(v.today.dir))
	slices.Sort(names)
	var files [][]config.Assignment
	for _, name := range slices.Compact(names) {
		assignments, diags := v.fromFile(ctx, name, slices.Concat(v.today.furtherFiles...))
		diags = append(diags, v.earlier.checkValues(assignments)...)
		if len(assignments) > 0 && !diags.HasErrors() {
			files = append(files, assignments)
		}
	}
	return files
}

// fromFile returns what a variable file gave the earlier revision. It never opens today's file again,
// since that may be a pipe, and takes its values from readToday instead.
func (v earlierValues) fromFile(ctx context.Context, name string, readToday []config.Assignment) ([]config.Assignment, hcl.Diagnostics) {
	revision := v.today.options.Earlier.Revision
	inWorkTree := name
	if !filepath.IsAbs(name) {
		inWorkTree = filepath.Join(v.today.dir, name)
	}
	// The path may lead into the repository through a link, as it does from /tmp on macOS.
	if dir, err := filepath.EvalSymlinks(filepath.Dir(inWorkTree)); err == nil {
		inWorkTree = filepath.Join(dir, filepath.Base(inWorkTree))
	}
	inCopy, inRepository := revision.Path(inWorkTree)
	if info, err := os.Stat(inCopy); inRepository && err == nil && info.Mode().IsRegular() {
		return config.ReadVarFile(v.earlier.dir, inCopy, v.earlier.tree.Root)
	}
	if !inRepository || revision.IsIgnored(ctx, inWorkTree) {
		return v.asToday(readToday, originIs(name)), nil
	}
	// The file is new.
	return nil, nil
}

func originIs(wanted string) func(string) bool {
	return func(origin string) bool { return origin == wanted }
}

// asToday returns those of today's assignments that have some origin, and that the earlier revision could take.
func (v earlierValues) asToday(assignments []config.Assignment, isWanted func(origin string) bool) []config.Assignment {
	return slices.DeleteFunc(slices.Clone(assignments), func(given config.Assignment) bool {
		if !isWanted(given.Origin) || v.earlier.tree.Root.Variables[given.Name] == nil {
			return true
		}
		return v.earlier.checkValues([]config.Assignment{given}).HasErrors()
	})
}
