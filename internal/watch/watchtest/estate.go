// Package watchtest runs plans and applies in memory, for table tests of all that judges a run.
// It stands in for the engine, and package providertest for the provider. The rest is the real thing.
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

// Type is the one resource type, and Source its provider.
const (
	Type   = "test_thing"
	Source = "registry.opentofu.org/hashicorp/test"
)

// Estate is a root module with its state, its history and its provider's API.
type Estate struct {
	Provider *providertest.Provider
	Options  examine.Options
	// Variables holds the root module's variables, as expressions.
	Variables map[string]string
	// FailsAfter names a resource whose provisioner fails, which taints it.
	FailsAfter string
	// NoState makes the state impossible to pull.
	NoState bool
	// Secrets is the latest run's collector, and Pulls counts its pulls of the state.
	Secrets *redact.Secrets
	Pulls   int

	t       *testing.T
	schema  *protocol.Block
	root    string
	history history.Place
	state   map[string]object
}

// New returns an empty estate whose resources behave as given. Without a schema they get providertest.Thing.
func New(t *testing.T, resource providertest.Resource) *Estate {
	if resource.Schema == nil {
		resource.Schema = providertest.Thing()
	}
	provider := providertest.New(map[string]providertest.Resource{Type: resource})
	provider.Schemas.Predefine(protocol.ProviderConfig, "", providerSchema)
	return &Estate{
		Provider: provider, Options: examine.Options{Timeout: time.Minute, Progress: io.Discard},
		t: t, schema: resource.Schema, root: t.TempDir(), history: history.Place{File: filepath.Join(t.TempDir(), "history.json")}, state: map[string]object{},
	}
}

// Thing is the source of one resource, named a, with the given arguments.
func Thing(arguments ...string) string {
	return "resource \"test_thing\" \"a\" {\n  name = \"a\"\n  " + strings.Join(arguments, "\n  ") + "\n}\n"
}

// ForgetHistory makes it as if every run so far had been bare.
func (e *Estate) ForgetHistory() { e.must(os.RemoveAll(e.history.File)) }

// RunBare runs a command as a colleague would, who leaves no history here.
func (e *Estate) RunBare(command, source string) {
	e.t.Helper()
	own := e.history
	e.history = history.Place{}
	e.Run(command, source)
	e.history = own
}

// Run runs a command such as "apply" or "plan -out=saved". source is main.tf, which further files
// may follow in txtar form. A saved plan is applied as the source is then.
func (e *Estate) Run(command, source string) finding.Result {
	e.t.Helper()
	archive := txtar.Parse([]byte(source))
	for _, file := range append(archive.Files, txtar.File{Name: "main.tf", Data: archive.Comment}) {
		path := filepath.Join(e.root, file.Name)
		e.must(os.MkdirAll(filepath.Dir(path), 0o755))
		e.must(os.WriteFile(path, file.Data, 0o644))
	}
	e.Options.Why = strings.HasPrefix(command, "why")
	in := engine.Parse(strings.Fields(strings.Replace(command, "why", "plan", 1)), nil, e.root)
	tree, diags := config.LoadDir(in.Root, in.DataDir, config.OpenTofu)
	if diags.HasErrors() {
		e.t.Fatal(diags)
	}
	provider := &record.Provider{Source: Source, Version: "1.0.0", Schemas: func() (*protocol.Schemas, error) { return e.Provider.Schemas, nil }}
	w := &walker{Estate: e, tree: tree, provider: provider, log: &record.Log{}}
	succeeded := w.run(in)

	e.Secrets, e.Pulls = &redact.Secrets{}, 0
	result := examine.Gather(e.t.Context(), examine.Run{
		Invocation: in, Tree: tree, Succeeded: succeeded, Calls: w.log, Providers: []*record.Provider{provider},
		History: history.Open(e.history), Secrets: e.Secrets, Failures: &parallel.Failures{},
		PullState: func(context.Context) ([]byte, error) {
			e.Pulls++
			if e.NoState {
				return nil, errors.New("the backend refused")
			}
			return e.stateFile(e.state), nil
		},
	}, e.Options).Result(examine.Hosting{})
	e.Secrets.Clear(&result)
	return result
}

func (e *Estate) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

// Brief gives each finding as "SEVERITY KIND ADDRESS PATH", and each unverified entry as
// "unverified ADDRESS: REASON", joined by semicolons. The address leaves out the type.
func Brief(result finding.Result) string {
	var lines []string
	for _, f := range result.Findings {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(f.Severity, " ", f.Kind, " ", f.Address, " ", f.Path)), " "))
	}
	for _, u := range result.Unverified {
		lines = append(lines, "unverified "+u.Address+": "+u.Reason)
	}
	return strings.ReplaceAll(strings.Join(lines, "; "), Type+".", "")
}
