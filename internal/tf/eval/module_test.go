package eval_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/lab"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// plan is what both the engine and the evaluator can say of a set of inputs.
type plan struct {
	// Errors holds summaries. With any, the rest is empty.
	Errors []string
	Output any
	Jobs   []any
}

// One evaluator serves every set, so a result that is remembered under the wrong key shows too.
func TestRandomInputsAgreeWithAPlan(t *testing.T) {
	if testing.Short() {
		t.Skip("needs an engine")
	}
	t.Parallel()
	dir := t.TempDir()
	archive, err := txtar.ParseFile("testdata/module.txtar")
	must(t, err)
	must(t, txtar.Write(archive, dir))
	writeFiles(t, dir, map[string]string{"provider.tf": `provider "demo" { endpoint = "http://127.0.0.1:1" }`})
	program := compile(t, dir, demoSchemas(t, dir))
	evaluator := program.NewEvaluator()

	random := rand.New(rand.NewPCG(3, 4))
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	job := func() string {
		return pick(`{}`, `{"plugin":{}}`, `{"commands":["a","b"],"plugin":{"type":"sh"}}`, `{"commands":null}`, `{"commands":[1]}`, `{"commands":[]}`, `null`)
	}
	failures := 0
	const sets = 24
	for range sets {
		inputs := fmt.Sprintf(`{"on":%s,"prefix":%s,"copies":%s,"jobs":%s}`, pick("true", "true", "false", "null"), pick(`"x"`, `7`, `""`, `null`),
			pick("1", "1", `"2"`, "2", "3", "0", "-1"), pick(`{}`, `{"a":`+job()+`}`, `{"a":`+job()+`,"b":`+job()+`}`))
		want, got := enginePlan(t, dir, inputs), ourPlan(t, program, evaluator, inputs)
		// After a first failure the two go their own ways: we carry on with an unknown value.
		if slices.ContainsFunc(want.Errors, func(summary string) bool { return slices.Contains(got.Errors, summary) }) {
			failures++
		} else if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-engine +ours):\n%s", inputs, diff)
		}
	}
	if failures < sets/5 || failures > sets*4/5 {
		t.Errorf("%d of %d sets fail, so one side is hardly tested", failures, sets)
	}
}

func demoSchemas(t *testing.T, dir string) func(*config.Resource) *protocol.BlockSchema {
	_, err := lab.InstallProviderIntoMirror("demo")
	must(t, err)
	_, err = tofu(t, dir, "", "init")
	must(t, err)
	locked, err := install.ReadLockFile(dir)
	must(t, err)
	running, err := client.StartVerifyingInstalledProviders(filepath.Join(dir, ".terraform"), locked, client.SchemaCache{}).Providers[0].StartAndLoadSchemas(
		t.Context(),
		dir,
		nil,
	)
	must(t, err)
	running.Stop()
	return func(resource *config.Resource) *protocol.BlockSchema {
		block, err := running.Schemas.SchemaOfType(protocol.Managed, resource.Type)
		must(t, err)
		return block
	}
}

func enginePlan(t *testing.T, dir, inputs string) (result plan) {
	writeFiles(t, dir, map[string]string{"terraform.tfvars.json": inputs})
	events, failed := tofu(t, dir, "", "plan", "-json", "-out=saved")
	for line := range strings.Lines(events) {
		var event struct{ Diagnostic struct{ Summary string } }
		must(t, json.Unmarshal([]byte(line), &event))
		if summary := event.Diagnostic.Summary; summary != "" {
			result.Errors = append(result.Errors, summary)
		}
	}
	if failed != nil {
		return result
	}
	shown, err := tofu(t, dir, "", "show", "-json", "saved")
	must(t, err)
	var saved struct {
		Planned struct {
			Outputs struct{ All struct{ Value any } }
			Root    struct {
				Resources []struct{ Values map[string]any }
			} `json:"root_module"`
		} `json:"planned_values"`
	}
	must(t, json.Unmarshal([]byte(shown), &saved))
	result.Output = saved.Planned.Outputs.All.Value
	for _, resource := range saved.Planned.Root.Resources {
		resource.Values["id"] = nil
		result.Jobs = append(result.Jobs, resource.Values)
	}
	return result
}

func ourPlan(t *testing.T, program *eval.CompiledModuleTree, evaluator *eval.Evaluator, inputs string) (result plan) {
	var given ctyjson.SimpleJSONValue
	must(t, given.UnmarshalJSON([]byte(inputs)))
	run := evaluator.StartEvaluation(func(variable *eval.Declaration) *eval.HashedValue {
		value, err := eval.ConvertToVariableValue(variable.Variable, given.GetAttr(variable.Name))
		must(t, err)
		return eval.NewHashedValue(value)
	})
	for _, object := range program.Objects {
		for _, condition := range object.Conditions {
			if answer, _ := run.EvaluateCondition(condition); answer == eval.Refused {
				result.Errors = append(result.Errors, "Invalid value for variable")
			}
		}
		outcome := run.Evaluate(object)
		for _, failure := range outcome.Failures {
			result.Errors = append(result.Errors, failure.Summary)
		}
		for _, body := range outcome.Bodies {
			result.Jobs = append(result.Jobs, plain(t, body.Value()))
		}
		if object.Address == "output.all" {
			result.Output = plain(t, outcome.Visits[0].Value.Value)
		}
	}
	if result.Errors != nil {
		return plan{Errors: result.Errors}
	}
	return result
}
