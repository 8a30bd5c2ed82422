package eval_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/lab"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

func must(t testing.TB, err error) {
	t.Helper()
	if lab.ErrorAllowsSkippingTest(err) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}

func writeFiles(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func compile(t testing.TB, dir string, schema func(*config.Resource) *protocol.BlockSchema) *eval.CompiledModuleTree {
	t.Helper()
	tree, diags := config.LoadDir(dir, ".terraform", config.OpenTofu)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	program, diags := eval.Compile(tree.Root, eval.CompileOptions{Dir: dir, ResourceSchema: schema, Engine: pinnedTofu})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return program
}

// tofu runs the real engine. It returns the standard output even if the engine fails.
func tofu(t testing.TB, dir, stdin string, args ...string) (string, error) {
	t.Helper()
	return runEngine(t, lab.Tofu, dir, stdin, args...)
}

func runEngine(t testing.TB, program lab.InstallableProgram, dir, stdin string, args ...string) (string, error) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs an engine")
	}
	engine, err := program.InstallAndReturnPath()
	must(t, err)
	environ, err := lab.TerraformEnvForProviderMirror()
	must(t, err)
	command := exec.Command(engine, args...)
	var stderr bytes.Buffer
	command.Dir, command.Env, command.Stdin, command.Stderr = dir, append(environ, "HOME="+os.Getenv("HOME")), strings.NewReader(stdin), &stderr
	output, err := command.Output()
	if err != nil && stderr.Len() > 0 {
		t.Logf("tofu %s: %.3000s", args[0], &stderr)
	}
	return string(output), err
}

// plain returns a value as encoding/json would read it.
func plain(t testing.TB, value cty.Value) (decoded any) {
	t.Helper()
	text, err := ctyjson.SimpleJSONValue{Value: cty.UnknownAsNull(value)}.MarshalJSON()
	must(t, err)
	must(t, json.Unmarshal(text, &decoded))
	return decoded
}

// pinnedTofu is the engine that the tests compare with.
var pinnedTofu = funcs.EngineRelease{Dialect: config.OpenTofu, Version: func() string { return "1.11.5" }}

// evaluateLocal evaluates local.it under the defaults, and returns the limit that it met, if any.
func evaluateLocal(t testing.TB, engine funcs.EngineRelease, source string) (eval.DeclarationEvaluationResult, string) {
	t.Helper()
	dir := writeFiles(t, t.TempDir(), map[string]string{
		"main.tf":       source,
		"typed/main.tf": "variable \"v\" {}\noutput \"it\" {\ntype = set(object({ a = optional(string, \"x\") }))\nvalue = var.v\n}",
	})
	tree, diags := config.LoadDir(dir, ".terraform", engine.Dialect)
	program, more := eval.Compile(tree.Root, eval.CompileOptions{Dir: dir, Engine: engine})
	if diags = append(diags, more...); diags.HasErrors() {
		t.Fatal(diags)
	}
	run := program.NewEvaluator().StartEvaluation(eval.VariableDefaultValue)
	outcome := run.Evaluate(program.Root.Objects["local.it"])
	return outcome, run.Limit
}
