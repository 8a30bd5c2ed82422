// Package watchtest runs plans and applies in memory, for table tests of the code that produces findings. It
// imitates Terraform, and package providertest imitates the provider. Everything else is the real code.
//
// Only tests import it.
package watchtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/watch/examine"
)

// Type is the only resource type of the fake provider, and Source is that provider's address.
const (
	Type   = "test_thing"
	Source = "registry.opentofu.org/hashicorp/test"
)

// SimulatedProject is a simulated Terraform project for a test: a root module, its state, tfwitness's history of it,
// and a fake provider.
type SimulatedProject struct {
	Provider *providertest.Provider
	Options  examine.Options
	// Variables holds the values of the root module's variables, each as HCL source.
	Variables map[string]string
	// FailsAfter is the address of a resource whose provisioner should fail in the simulated apply, so that the
	// resource becomes tainted.
	FailsAfter string
	// NoState makes the simulated `terraform state pull` command fail if it is true.
	NoState bool
	// Secrets holds the secrets that the latest run collected. Pulls counts how often that run pulled the state.
	Secrets *redact.Secrets
	Pulls   int

	t       *testing.T
	schema  *protocol.BlockSchema
	root    string
	history history.FileLocation
	state   map[string]instanceInState
}

// New returns a simulated project with an empty state, whose one resource type behaves as given. Its schema
// defaults to providertest.SampleResourceSchema.
func New(t *testing.T, resource providertest.FakeResourceType) *SimulatedProject {
	if resource.Schema == nil {
		resource.Schema = providertest.SampleResourceSchema()
	}
	provider := providertest.New(map[string]providertest.FakeResourceType{Type: resource})
	provider.Schemas.RegisterSchemaForTest(protocol.ProviderConfig, "", providerSchema)
	return &SimulatedProject{
		Provider: provider,
		Options:  examine.Options{Timeout: time.Minute, Progress: io.Discard},
		t:        t,
		schema:   resource.Schema,
		root:     t.TempDir(),
		history:  history.FileLocation{File: filepath.Join(t.TempDir(), "history.json")},
		state:    map[string]instanceInState{},
	}
}

// SampleResourceHCL returns the HCL of a resource test_thing.a with the given arguments.
func SampleResourceHCL(arguments ...string) string {
	return "resource \"test_thing\" \"a\" {\n  name = \"a\"\n  " + strings.Join(arguments, "\n  ") + "\n}\n"
}

// DeleteApplyHistory deletes tfwitness's record of earlier applies, as if they had been run without tfwitness.
func (e *SimulatedProject) DeleteApplyHistory() { e.failTestOnError(os.RemoveAll(e.history.File)) }

// RunWithoutApplyHistory runs a command without reading or writing history, as if a colleague had run it on
// another machine.
func (e *SimulatedProject) RunWithoutApplyHistory(command, source string) {
	e.t.Helper()
	own := e.history
	e.history = history.FileLocation{}
	e.Run(command, source)
	e.history = own
}

// Run simulates a command such as "apply" or "plan -out=saved", and returns its findings. source is the text of
// main.tf. More files may follow in the same string in txtar format, each after a line such as "-- other.tf --". Unlike
// Terraform, the simulated apply of a saved plan uses this source, and not the configuration from the time of the plan.
func (e *SimulatedProject) Run(command, source string) finding.Result {
	e.t.Helper()
	archive := txtar.Parse([]byte(source))
	for _, file := range append(archive.Files, txtar.File{Name: "main.tf", Data: archive.Comment}) {
		path := filepath.Join(e.root, file.Name)
		e.failTestOnError(os.MkdirAll(filepath.Dir(path), 0o755))
		e.failTestOnError(os.WriteFile(path, file.Data, 0o644))
	}
	in := engine.Parse(strings.Fields(command), nil, e.root)
	tree, diags := config.LoadDir(in.Root, in.DataDir, config.OpenTofu)
	if diags.HasErrors() {
		e.t.Fatal(diags)
	}
	provider := &record.Provider{Source: Source, Version: "1.0.0", Schemas: func() (*protocol.ProviderSchemas, error) { return e.Provider.Schemas, nil }}
	w := &fakeTerraform{SimulatedProject: e, tree: tree, provider: provider, log: &record.CallLog{}}
	succeeded := w.run(in)

	e.Secrets, e.Pulls = &redact.Secrets{}, 0
	result := examine.AnalyzeFinishedRun(e.t.Context(), examine.FinishedRun{
		Invocation: in, Tree: tree, Succeeded: succeeded, Calls: w.log, Providers: []*record.Provider{provider},
		History: history.Open(e.history), Secrets: e.Secrets, Failures: &parallel.PanicRecorder{},
		PullState: func(context.Context) ([]byte, error) {
			e.Pulls++
			if e.NoState {
				return nil, errors.New("the backend refused")
			}
			return e.stateFile(e.state), nil
		},
	}, e.Options).BuildFindingsAndSummary(examine.FinalStatusOfProviderProcesses{})
	e.Secrets.MaskSecretsInResult(&result)
	return result
}

func (e *SimulatedProject) failTestOnError(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

// SummarizeFindingsOnOneLine summarizes a result on one line, for comparison in tests. Each finding becomes "SEVERITY
// KIND ADDRESS PATH", each unverified entry becomes "unverified ADDRESS: REASON", and they are joined by semicolons.
// Addresses omit the resource type.
func SummarizeFindingsOnOneLine(result finding.Result) string {
	var lines []string
	for _, f := range result.Findings {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(f.Severity, " ", f.Kind, " ", f.Address, " ", f.Path)), " "))
	}
	for _, u := range result.Unverified {
		lines = append(lines, "unverified "+u.Address+": "+u.Reason)
	}
	return strings.ReplaceAll(strings.Join(lines, "; "), Type+".", "")
}
