package preflight

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/shell"
	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

const (
	// maxExpressions limits how many expressions are evaluated for one provisioner's command. Without a limit, local
	// values that refer to each other in a cycle would be evaluated for ever.
	maxExpressions = 1000
	// maxCommandFileMiB is the size in MiB of the largest file that is read when a provisioner's command calls file().
	maxCommandFileMiB = 1
)

// localExecCommand is the command that a local-exec provisioner runs, as far as the configuration's source code shows.
// In its strings, the placeholder shell.Unknown stands for each value that is known only during the apply.
type localExecCommand struct {
	args []string
	dir  string
	// setsReattachVariable is set if the provisioner's environment argument overrides TF_REATTACH_PROVIDERS.
	setsReattachVariable bool
	// maySetPath is true if the provisioner's environment argument sets PATH, or has keys that are not known before
	// the apply.
	maySetPath bool
}

// provisionerEvaluator evaluates the expressions of one provisioner, as far as that is possible from the source
// code alone.
type provisionerEvaluator struct {
	module      *config.Module
	root        string
	expressions int
}

func readLocalExecCommand(provisioner *config.Provisioner, module *config.Module, in engine.Invocation) localExecCommand {
	content, _, _ := provisioner.Body.PartialContent(&hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "command"}, {Name: "interpreter"}, {Name: "working_dir"}, {Name: "environment"}},
	})
	reader := &provisionerEvaluator{module: module, root: in.Root}
	command := localExecCommand{args: []string{"/bin/sh", "-c"}, dir: in.Root}
	if interpreter := content.Attributes["interpreter"]; interpreter != nil {
		command.args = reader.evalList(interpreter.Expr)
	}
	if text := content.Attributes["command"]; text != nil {
		command.args = append(command.args, reader.evalString(text.Expr))
	}
	if dir := content.Attributes["working_dir"]; dir != nil {
		command.dir = in.AbsolutePath(reader.evalString(dir.Expr))
	}
	if environment := content.Attributes["environment"]; environment != nil {
		names := reader.evalMapKeys(environment.Expr)
		command.setsReattachVariable = slices.Contains(names, engine.ReattachVariable)
		command.maySetPath = slices.Contains(names, "PATH") || slices.Contains(names, shell.Unknown)
	}
	return command
}

// evalList returns the strings in a list expression. Any part that cannot be evaluated from the source code alone is
// replaced with the placeholder shell.Unknown.
func (r *provisionerEvaluator) evalList(expr hcl.Expression) []string {
	elements, diags := hcl.ExprList(expr)
	if diags.HasErrors() {
		return []string{shell.Unknown}
	}
	texts := make([]string, len(elements))
	for i, element := range elements {
		texts[i] = r.evalString(element)
	}
	return texts
}

// evalMapKeys returns the keys of a map expression, including one that is built with merge().
func (r *provisionerEvaluator) evalMapKeys(expr hcl.Expression) (keys []string) {
	if call, isCall := expr.(*hclsyntax.FunctionCallExpr); isCall && call.Name == "merge" {
		for _, arg := range call.Args {
			keys = append(keys, r.evalMapKeys(arg)...)
		}
		return keys
	}
	pairs, diags := hcl.ExprMap(expr)
	if diags.HasErrors() {
		return []string{shell.Unknown}
	}
	for _, pair := range pairs {
		keys = append(keys, r.evalString(pair.Key))
	}
	return keys
}

// evalString returns the value of a string expression. Any part that cannot be evaluated from the source code alone is
// replaced with the placeholder shell.Unknown.
func (r *provisionerEvaluator) evalString(expr hcl.Expression) string {
	r.expressions++
	if r.expressions > maxExpressions {
		return unreadable
	}
	native, _ := config.ToNativeSyntax(expr)
	switch e := native.(type) {
	case *hclsyntax.TemplateWrapExpr:
		return r.evalString(e.Wrapped)
	case *hclsyntax.TemplateExpr:
		var text strings.Builder
		for _, part := range e.Parts {
			text.WriteString(r.evalString(part))
		}
		return text.String()
	case *hclsyntax.ScopeTraversalExpr:
		return r.evalReference(e.Traversal)
	case *hclsyntax.FunctionCallExpr:
		if e.Name == "file" && len(e.Args) == 1 {
			return r.readFile(r.evalString(e.Args[0]))
		}
	}
	if value, diags := native.Value(nil); !diags.HasErrors() && compare.IsKnownNonNull(value) && value.Type().IsPrimitiveType() {
		return compare.PrimitiveAsString(value)
	}
	if mayContainShellCommandSeparator(native) {
		return unreadable
	}
	return shell.Unknown
}

// unreadable is the text that replaces a part of a provisioner's command which cannot be evaluated, and which may
// contain whole shell commands. The text is the placeholder shell.Unknown on a line of its own. When the command is
// later parsed as a shell script, that line is seen as running an unknown program.
const unreadable = "\n" + shell.Unknown + "\n"

// mayContainShellCommandSeparator reports whether any string literal inside an expression has a character that can
// start another shell command, such as ";" or a newline.
func mayContainShellCommandSeparator(expr hclsyntax.Expression) (may bool) {
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		if literal, isLiteral := node.(*hclsyntax.LiteralValueExpr); isLiteral && literal.Val.Type() == cty.String {
			may = may || strings.ContainsAny(compare.PrimitiveAsString(literal.Val), ";&|\n`(")
		}
		return nil
	})
	return may
}

// evalReference returns the value of path.root, path.module or a local value. For any other reference it returns
// shell.Unknown, the placeholder for text that is not known.
func (r *provisionerEvaluator) evalReference(traversal hcl.Traversal) string {
	ref := addrs.ParseRef(traversal)
	local := r.module.Locals[ref.Name]
	switch {
	case ref.Kind == addrs.Path && ref.FirstAttribute() == "root":
		return "."
	case ref.Kind == addrs.Path && ref.FirstAttribute() == "module":
		return r.module.Dir
	case ref.Kind == addrs.Local && local != nil && len(ref.Rest) == 0:
		return r.evalString(local.Expr)
	default:
		return shell.Unknown
	}
}

func (r *provisionerEvaluator) readFile(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.root, path)
	}
	text, err := textfile.ReadRegularFile(path, maxCommandFileMiB)
	if err != nil {
		return shell.Unknown
	}
	return string(text)
}
