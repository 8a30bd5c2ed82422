// Package describe turns losses and API warnings into findings: it adds the address and the source
// line, and sees that every value passes through redaction.
package describe

import (
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/graph"
	"github.com/tfwitness/tfwitness/internal/traffic/match"
	"github.com/tfwitness/tfwitness/internal/traffic/trail"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
	"github.com/tfwitness/tfwitness/internal/watch/secrets"
)

const (
	// candidateBudget is how many candidates the findings of one run list in all, since thousands of
	// findings can each have thousands. Beyond it, each finding lists fewestCandidates and counts the rest.
	candidateBudget  = 100_000
	fewestCandidates = 20
	maxReason        = 300
)

// Describer describes the faults of one run. It is not safe for concurrent use.
type Describer struct {
	Tree    *config.Tree
	Origins *origin.Resolver
	// Secrets must know the run's calls already.
	Secrets *secrets.Collector
	Policy  redact.Policy
	// Matcher and Trails are nil when no exchange was seen.
	Matcher *match.Matcher
	Trails  *trail.Tracer
	// Tracer finds where values were written.
	Tracer *graph.Tracer
	// Applied is set after an apply that succeeded.
	Applied bool

	downloads        map[string]*config.Call
	candidatesListed int
}

// location is a place in the source, with what is known of the value there.
type location struct {
	config.Location
	// block is nil unless the resource's block is known.
	block *origin.Block
	// tainted is set if the value draws on a secret, and doubtful if it may.
	tainted, doubtful bool
}

func (d *Describer) locate(from origin.Origin, values record.Values, within cty.Path) location {
	var found location
	if len(within) == 0 && len(from.Blocks) > 1 {
		return found // A whole resource has no inputs to look at.
	}
	for _, block := range from.Blocks {
		at := block.Locate(values.Schema, values.Config, within)
		found.tainted = found.tainted || slices.ContainsFunc(at.Inputs, func(input hcl.Expression) bool {
			return d.Secrets.Sensitivity.Taints(block.Scope(), input)
		})
		found.doubtful = found.doubtful || slices.ContainsFunc(at.Inputs, func(input hcl.Expression) bool {
			return d.Secrets.Doubt.Taints(block.Scope(), input)
		})
		if len(from.Blocks) == 1 {
			found.Location, found.block = at, &block
		}
	}
	return found
}

// newFinding fills in which resource a finding is about.
func (d *Describer) newFinding(kind finding.Kind, from origin.Origin, provider *record.Provider) finding.Finding {
	f := finding.Finding{
		Kind: kind, Severity: finding.Warning, Address: from.Address(),
		Provider: &finding.Software{Name: provider.Source, Version: provider.Version},
	}
	if f.Address == "" {
		listed := len(from.Addresses)
		if d.candidatesListed+listed > candidateBudget {
			listed = min(listed, fewestCandidates)
		}
		d.candidatesListed += listed
		f.Candidates = from.Addresses[:listed]
		f.MoreCandidates = len(from.Addresses) - listed
	}
	return f
}

// place sets a finding's file and line, and with showCode the line itself, unless that may hold a secret.
func (d *Describer) place(f *finding.Finding, block origin.Block, at hcl.Range, showCode bool) {
	f.File, f.Line = at.Filename, at.Start.Line
	f.Snippet = &finding.Snippet{Context: block.Header()}
	if call := d.downloadedBy(at); call != nil {
		f.ModuleCall = d.placeOf(call.DeclRange)
	}
	if line := d.Tree.Line(at); showCode && d.Policy.MayQuoteSource(line) {
		f.Snippet.Code = line
	}
}

// downloadedBy returns the user's own call that brought in a file, or nil if the file is the user's.
func (d *Describer) downloadedBy(at hcl.Range) *config.Call {
	if d.downloads == nil {
		d.downloads = d.Tree.Downloads()
	}
	return d.downloads[path.Dir(at.Filename)]
}

func (d *Describer) placeOf(at hcl.Range) *finding.Place {
	return &finding.Place{File: at.Filename, Line: at.Start.Line, Downloaded: d.downloadedBy(at) != nil}
}

// Unverified names a resource that was not verified. The reason may quote a provider.
func (d *Describer) Unverified(gap judge.Gap) finding.Unverified {
	call := gap.Call
	text := phrase.ShortLine(d.Policy.Scrub(gap.Reason.Error()), maxReason)
	from := d.Origins.Of(call)
	if address := from.Address(); address != "" {
		return finding.Unverified{Address: address, Reason: text}
	}
	if len(from.Blocks) == 1 {
		return finding.Unverified{Address: from.Blocks[0].FullAddress(), Reason: text}
	}
	return finding.Unverified{Address: call.Type, Reason: text}
}
