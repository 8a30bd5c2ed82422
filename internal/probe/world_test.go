package probe_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/probe"
	"github.com/tfwitness/tfwitness/internal/probe/expand"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

const (
	source   = "registry.opentofu.org/hashicorp/test"
	oneThing = `resource "test_thing" "a" { name = "a" }`
)

// world is a root module and a provider in memory, with a stand-in for the engine's plan.
type world struct {
	t        *testing.T
	provider *providertest.Provider
	root     string
	env      []string
	options  probe.Options
	// around, if set, makes each of the probe's own calls.
	around func(rpc protocol.RPC, call func() ([]byte, error)) ([]byte, error)
}

func optional(name string, t cty.Type) *protocol.AttributeOrBlockSchema {
	return &protocol.AttributeOrBlockSchema{Name: name, Type: t, Optional: true}
}

func block(name string, fields ...*protocol.AttributeOrBlockSchema) *protocol.AttributeOrBlockSchema {
	return &protocol.AttributeOrBlockSchema{Name: name, IsBlock: true, Nesting: protocol.NestList, Nested: protocol.NewBlockSchema(fields...)}
}

func schemaWith(fields ...*protocol.AttributeOrBlockSchema) *protocol.BlockSchema {
	return protocol.NewBlockSchema(append(fields, &protocol.AttributeOrBlockSchema{Name: "id", Type: cty.String, Computed: true}, &protocol.AttributeOrBlockSchema{Name: "name", Type: cty.String, Required: true})...)
}

// newWorld gives test_thing the habits. test_other and the data source test_lookup behave well.
func newWorld(t *testing.T, thing providertest.FakeResourceType) *world {
	return newWorldWith(t, "test_thing", thing)
}

// newWorldWith is newWorld with another name for the type that has the habits.
func newWorldWith(t *testing.T, typeName string, thing providertest.FakeResourceType) *world {
	if thing.Schema == nil {
		thing.Schema = providertest.SampleResourceSchema()
	}
	provider := providertest.New(map[string]providertest.FakeResourceType{
		typeName: thing, "test_other": {Schema: schemaWith(optional("link", cty.String))}, "test_lookup": {Mode: protocol.Data, Schema: schemaWith()},
	})
	provider.Schemas.RegisterSchemaForTest(
		protocol.ProviderConfig,
		"",
		protocol.NewBlockSchema(optional("endpoint", cty.String), optional("token", cty.String)),
	)
	return &world{t: t, provider: provider, root: t.TempDir(), options: probe.Options{
		Parallelism: 2, JournalDir: t.TempDir(), Progress: func(probe.Progress) {}, Limits: sandbox.TimeLimits{Step: time.Minute, Destroy: time.Minute},
	}}
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

type callerFunc func(context.Context, protocol.RPC, []byte) ([]byte, error)

func (f callerFunc) Call(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
	return f(ctx, rpc, request)
}

func (w *world) start(context.Context) (client.Client, func(), error) {
	return client.Client{Schemas: w.provider.Schemas, Caller: callerFunc(func(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
		call := func() ([]byte, error) { return w.provider.Call(ctx, rpc, request) }
		if w.around != nil {
			return w.around(rpc, call)
		}
		return call()
	})}, func() {}, nil
}

// plan writes main.tf, which further files may follow in txtar form, and makes an engine's calls for it.
func (w *world) plan(text string) *probe.RecordedTerraformPlan {
	archive := txtar.Parse([]byte(text))
	for _, file := range append(archive.Files, txtar.File{Name: "main.tf", Data: archive.Comment}) {
		w.must(os.MkdirAll(filepath.Dir(filepath.Join(w.root, file.Name)), 0o755))
		w.must(os.WriteFile(filepath.Join(w.root, file.Name), file.Data, 0o644))
	}
	in := engine.Parse([]string{"plan"}, w.env, w.root)
	tree, diags := config.LoadDir(in.Root, in.DataDir, config.OpenTofu)
	if diags.HasErrors() {
		w.t.Fatal(diags)
	}
	var log record.CallLog
	provider := &record.Provider{Source: source, Version: "1.0.0", Schemas: func() (*protocol.ProviderSchemas, error) { return w.provider.Schemas, nil }}
	_, err := expand.EvaluateRootModule(tree, expand.Options{
		Invocation: in,
		Schema: func(_ string, mode protocol.SchemaKind, typeName string) *protocol.BlockSchema {
			schema, _ := w.provider.Schemas.SchemaOfType(mode, typeName)
			return schema
		},
		Planned: func(r *expand.Instance) cty.Value {
			if r.Err != nil {
				return cty.DynamicVal
			}
			instance := &record.ProviderProcess{Provider: provider}
			calls := client.Client{Schemas: w.provider.Schemas, Caller: callerFunc(func(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
				response, err := w.provider.Call(ctx, rpc, request)
				log.Record(instance, rpc, time.Now(), request, append([]byte{}, response...))
				return response, err
			})}
			_ = calls.Configure(w.t.Context(), "1.11.0", r.Provider.Value)
			if r.Resource.Mode == addrs.Managed {
				plan, _ := calls.Plan(w.t.Context(), client.ResourceState{Type: r.Resource.Type, Value: compare.Absent}, r.Planned.Value, nil)
				return plan.Planned
			}
			if !r.Planned.Value.IsWhollyKnown() {
				return cty.DynamicVal
			}
			read, _ := calls.ReadDataSource(w.t.Context(), r.Resource.Type, r.Planned.Value)
			return read
		},
	})
	w.must(err)
	return &probe.RecordedTerraformPlan{
		Invocation: in, Engine: finding.ProgramNameAndVersion{Name: "tofu"}, Tree: tree, Calls: log.Calls(),
		Providers: map[string]probe.InstalledProvider{source: {Provider: provider, Start: w.start}},
	}
}

func (w *world) prepare(text string) *probe.Probe {
	w.options.Secrets = &redact.Secrets{}
	prepared, err := probe.Prepare(w.plan(text), w.options)
	w.must(err)
	return prepared
}

func (w *world) run(ctx context.Context, text string) probe.RunResult {
	prepared := w.prepare(text)
	defer prepared.Close()
	return prepared.Run(ctx)
}

// probe runs a probe that must leave nothing, on the API or in the journal.
func (w *world) probe(text string) probe.RunResult {
	w.t.Helper()
	outcome := w.run(w.t.Context(), text)
	if stored, records := w.provider.RemoteObjectKeys(), w.records(); len(stored)+len(records)+len(outcome.Left) > 0 {
		w.t.Errorf("left %v, recorded %v, listed %v", stored, records, outcome.Left)
	}
	return outcome
}

// records returns the journal's entries by their paths.
func (w *world) records() map[string]string {
	paths, _ := filepath.Glob(filepath.Join(w.options.JournalDir, "*", "*.json"))
	records := map[string]string{}
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		records[path] = string(text)
	}
	return records
}

// brief gives each finding as "SEVERITY KIND PATH WHEN:ACTION...", sorted and joined by semicolons.
func brief(outcome probe.RunResult) string {
	var lines []string
	for _, f := range outcome.Findings {
		line := fmt.Sprint(f.Severity, " ", f.Kind, " ", f.Path)
		if f.Probe != nil {
			for _, trigger := range f.Probe.Triggers {
				line += fmt.Sprintf(" %s:%s%s", trigger.When, trigger.Action, trigger.Only)
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(slices.Sorted(slices.Values(lines)), "; ")
}

var mark = regexp.MustCompile(`(?i)tfw[g-z]{7}`)

// withoutMarks puts MARK in the place of the random part of each name.
func withoutMarks(text string) string { return mark.ReplaceAllString(text, "MARK") }

func gaps(outcome probe.RunResult) string { return fmt.Sprint(outcome.Unverified) }
