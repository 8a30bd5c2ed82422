// Package describe builds the findings for configured values that did not take effect, and for warnings from APIs. It
// adds the resource's address and source line to each finding, and redacts the values that must not be shown.
package describe

import (
	"cmp"
	"path"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
	"github.com/tfwitness/tfwitness/internal/tf/graph"
	"github.com/tfwitness/tfwitness/internal/traffic/match"
	"github.com/tfwitness/tfwitness/internal/traffic/trail"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
	"github.com/tfwitness/tfwitness/internal/watch/secrets"
)

const (
	// candidateBudget limits the total number of possible resource addresses that the findings of one run list. A
	// finding whose resource cannot be identified lists every address that it may be about, and there can be thousands.
	// Once the limit is reached, each further finding lists only the first fewestCandidates addresses, and says how
	// many more there are.
	candidateBudget  = 100_000
	fewestCandidates = 20
	maxReason        = 300
)

// FindingBuilder builds the findings of one run. It is not safe for concurrent use.
type FindingBuilder struct {
	Tree    *config.ModuleTree
	Origins *origin.CallToResourceResolver
	// Secrets collects the run's secret values. Its CollectFromProviderCalls method must have been called before any
	// finding is built.
	Secrets *secrets.Collector
	Policy  redact.ValueDisplayPolicy
	// Matcher finds the provider call that sent each HTTP request. Trails searches the HTTP requests and responses for
	// a configured value, to tell where it was lost. Both are nil if no HTTP traffic was recorded.
	Matcher *match.ExchangeToCallMatcher
	Trails  *trail.HTTPValueTracer
	// Tracer finds the variable, default or .tfvars line in which a value was originally written.
	Tracer *graph.ValueSourceTracer
	// Applied is true if the run was an apply and it succeeded.
	Applied bool

	downloads        map[string]*config.ModuleCall
	candidatesListed int
	// parsedFiles caches the configuration files that have been parsed in order to suggest a fix, by file name.
	parsedFiles map[string]*edit.File
}

// argumentLocation is where an argument is written in the source, and whether its expression depends on a secret.
type argumentLocation struct {
	config.ArgumentLocation
	// block is the resource block that holds the argument. It is nil if that could not be narrowed down to one block.
	block *origin.ResourceBlock
	// tainted is true if the argument's value is derived from a secret (this is unrelated to Terraform's tainted
	// resources). doubtful is true if the value might be derived from a secret, for example because it comes
	// from terraform_remote_state.
	tainted, doubtful bool
}

func (d *FindingBuilder) locateArgument(candidates origin.PossibleResourcesOfProviderCall, values record.DecodedCallValues, attributePath cty.Path) argumentLocation {
	var found argumentLocation
	if len(attributePath) == 0 && len(candidates.Blocks) > 1 {
		// Return an empty location. The finding is about a whole resource and not an argument, and several resource
		// blocks could have declared that resource, so there is no single source line to point to.
		return found
	}
	for _, block := range candidates.Blocks {
		at := block.LocateArgument(values.Schema, values.Config, attributePath)
		for _, input := range at.Inputs {
			found.tainted = found.tainted || d.Secrets.Sensitivity.DependsOnSecret(block.ScopeForResolvingReferences(), input)
			found.doubtful = found.doubtful || d.Secrets.Doubt.DependsOnSecret(block.ScopeForResolvingReferences(), input)
		}
		if len(candidates.Blocks) == 1 {
			found.ArgumentLocation, found.block = at, &block
		}
	}
	return found
}

// newFinding returns a finding of severity warning, with its kind, provider and resource address filled in. If the
// resource could not be identified, the finding lists the possible addresses instead.
func (d *FindingBuilder) newFinding(kind finding.Kind, candidates origin.PossibleResourcesOfProviderCall, provider *record.Provider) finding.Finding {
	f := finding.Finding{
		Kind: kind, Severity: finding.Warning, Address: candidates.Address(),
		Provider: &finding.ProgramNameAndVersion{Name: provider.Source, Version: provider.Version},
	}
	if f.Address == "" {
		listed := len(candidates.Addresses)
		if d.candidatesListed+listed > candidateBudget {
			listed = min(listed, fewestCandidates)
		}
		d.candidatesListed += listed
		f.Candidates = candidates.Addresses[:listed]
		f.MoreCandidates = len(candidates.Addresses) - listed
	}
	return f
}

// setSourceLocation sets the file and line of a finding. If showCode is true, it also copies that source line into the
// finding, unless the line may contain a secret.
func (d *FindingBuilder) setSourceLocation(f *finding.Finding, block origin.ResourceBlock, at hcl.Range, showCode bool) {
	f.File, f.Line = at.Filename, at.Start.Line
	f.Snippet = &finding.Snippet{Context: block.BlockHeaderText()}
	if call := d.callOfDownloadedModuleContaining(at); call != nil {
		f.ModuleCall = d.sourceLineOf(call.DeclRange)
	}
	if line := d.Tree.SourceLineIfSafeToQuote(at); showCode && d.Policy.MayShowSourceLine(line) {
		f.Snippet.Code = line
	}
}

// callOfDownloadedModuleContaining takes a source range in a module that `terraform init` downloaded, and returns the
// module block in the user's own code that caused the download. It returns nil if the range is in the user's own code.
func (d *FindingBuilder) callOfDownloadedModuleContaining(at hcl.Range) *config.ModuleCall {
	if d.downloads == nil {
		d.downloads = d.Tree.ModuleCallsByDownloadFolder()
	}
	return d.downloads[path.Dir(at.Filename)]
}

func (d *FindingBuilder) sourceLineOf(at hcl.Range) *finding.SourceLine {
	return &finding.SourceLine{File: at.Filename, Line: at.Start.Line, Downloaded: d.callOfDownloadedModuleContaining(at) != nil}
}

// BuildUnverifiedResourceEntry returns the report entry for a resource that could not be verified: its address as far
// as known, and the reason without secrets.
func (d *FindingBuilder) BuildUnverifiedResourceEntry(gap judge.UnverifiedResource) finding.Unverified {
	call := gap.Call
	text := phrase.ShortenToOneLine(d.Policy.MaskConfidentialValues(gap.Reason.Error()), maxReason)
	from := d.Origins.ResourcesOfCall(call)
	fallback := call.Type
	if len(from.Blocks) == 1 {
		fallback = from.Blocks[0].FullAddress()
	}
	return finding.Unverified{Address: cmp.Or(from.Address(), fallback), Reason: text}
}
