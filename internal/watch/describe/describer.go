// Package describe turns losses and API warnings into findings: it adds the address and the source
// line, and sees that every value passes through redaction.
package describe

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/traffic/wire"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
)

const (
	maxCandidates = 20
	maxReason     = 300
)

// Describer describes the faults of one run. It is not safe for concurrent use.
type Describer struct {
	Tree        *config.Tree
	Origins     *origin.Resolver
	Sensitivity *config.Sensitivity
	Policy      redact.Policy
	// Wire and Attributor are nil when exchanges were not watched.
	Wire       *wire.Recorder
	Attributor *wire.Attributor

	learnt map[*record.Call]bool
}

// Learn adds to the secrets whatever of a call's configuration draws on something sensitive. Call
// it for every call that will be described, before describing any.
func (d *Describer) Learn(call *record.Call) {
	if d.learnt[call] {
		return
	}
	if d.learnt == nil {
		d.learnt = map[*record.Call]bool{}
	}
	d.learnt[call] = true
	values, err := call.Values()
	if err != nil {
		return
	}
	from := d.Origins.Of(call)
	for _, path := range from.Sensitive {
		for _, object := range []cty.Value{values.Config, values.Prior, values.Result} {
			d.Policy.Secrets.AddValue(compare.Follow(object, path))
		}
	}
	for path, leaf := range compare.Leaves(values.Config) {
		if site := d.locate(from, values, path); site.tainted {
			d.Policy.Secrets.Add(compare.Text(leaf))
			for _, step := range path[min(site.Steps, len(path)):] {
				if index, ok := step.(cty.IndexStep); ok && index.Key.Type() == cty.String {
					d.Policy.Secrets.Add(index.Key.AsString())
				}
			}
		}
	}
}

// site is a place in the source, with what is known of the value there.
type site struct {
	config.Site
	// block is nil unless the resource's block is known.
	block   *origin.Block
	tainted bool
}

func (d *Describer) locate(from origin.Origin, values record.Values, path cty.Path) site {
	var found site
	for _, block := range from.Blocks {
		at := block.Locate(values.Schema, values.Config, path)
		found.tainted = found.tainted || slices.ContainsFunc(at.Inputs, func(input hcl.Expression) bool {
			return d.Sensitivity.Taints(block.Module, input, block.ForEach)
		})
		if len(from.Blocks) == 1 {
			found.Site, found.block = at, &block
		}
	}
	return found
}

// begin fills in whom a finding is about.
func begin(kind finding.Kind, from origin.Origin, provider *record.Provider) finding.Finding {
	f := finding.Finding{
		Kind: kind, Severity: finding.Warning, Address: from.Address(),
		Provider: &finding.Software{Name: provider.Source, Version: provider.Version},
	}
	if f.Address == "" {
		f.Candidates = from.Addresses[:min(len(from.Addresses), maxCandidates)]
	}
	return f
}

// place sets a finding's file and line, and with showCode the line itself, unless that may hold a secret.
func (d *Describer) place(f *finding.Finding, block origin.Block, at hcl.Range, showCode bool) {
	f.File, f.Line = at.Filename, at.Start.Line
	f.Snippet = &finding.Snippet{Context: block.Header()}
	if line := d.Tree.Line(at); showCode && !d.Policy.Secrets.Holds(line) {
		f.Snippet.Code = line
	}
}

// Unverified names a resource that was not verified. The reason may quote a provider.
func (d *Describer) Unverified(call *record.Call, reason error) finding.Unverified {
	text := strings.Join(strings.Fields(d.Policy.Secrets.Scrub(reason.Error())), " ")
	if len(text) > maxReason {
		text = strings.ToValidUTF8(text[:maxReason], "") + "…"
	}
	from := d.Origins.Of(call)
	if address := from.Address(); address != "" {
		return finding.Unverified{Address: address, Reason: text}
	}
	if len(from.Blocks) == 1 {
		return finding.Unverified{Address: from.Blocks[0].FullAddress(), Reason: text}
	}
	return finding.Unverified{Address: call.Type, Reason: text}
}
