package describe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/wire"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
)

const maxWarning = 16 << 10

// tiedWarning is a warning with the resources that it may be about.
type tiedWarning struct {
	wire.Warning
	from origin.Origin
	// fromApply is set for the answer to a write during an apply. Each of those is news; any other
	// warning may be the same one, seen earlier or read again.
	fromApply bool
}

// Warnings describes API warnings, each once for each resource.
func (d *Describer) Warnings(warnings []wire.Warning) []finding.Finding {
	tied := make([]tiedWarning, len(warnings))
	for i, warning := range warnings {
		tied[i].Warning, tied[i].fromApply = warning, warning.Exchange.Writes()
		for _, call := range d.Attributor.Owners(warning.Exchange) {
			if call.RPC != protocol.Configure {
				d.Secrets.AddDescribed(call)
				tied[i].from = origin.Merge(tied[i].from, d.Origins.Of(call))
				tied[i].fromApply = tied[i].fromApply && call.RPC == protocol.Apply
			}
		}
	}
	// The best-known come first, so that vaguer sightings of the same warning can yield to them.
	slices.SortStableFunc(tied, func(a, b tiedWarning) int { return cmp.Compare(a.vagueness(), b.vagueness()) })

	var findings []finding.Finding
	told := map[string]map[string]bool{}
	for _, warning := range tied {
		if told[warning.Text] == nil {
			told[warning.Text] = map[string]bool{}
		}
		if about := told[warning.Text]; warning.isNews(about) {
			about[""] = true
			for _, address := range warning.from.Addresses {
				about[address] = true
			}
			for _, block := range warning.from.Blocks {
				about[block.FullAddress()] = true
			}
			findings = append(findings, d.warning(warning))
		}
	}
	return findings
}

func (w tiedWarning) vagueness() int {
	switch {
	case w.from.Address() != "" && w.fromApply:
		return 0
	case w.from.Address() != "":
		return 1
	case len(w.from.Addresses) > 0:
		return 2
	default:
		return 3
	}
}

// isNews takes the addresses that the same text was already reported for; "" is there if any was.
func (w tiedWarning) isNews(told map[string]bool) bool {
	if len(w.from.Addresses) == 0 {
		return !told[""]
	}
	if w.fromApply {
		return slices.ContainsFunc(w.from.Addresses, func(address string) bool { return !told[address] })
	}
	return !slices.ContainsFunc(w.from.Addresses, func(address string) bool { return told[address] })
}

func (d *Describer) warning(w tiedWarning) finding.Finding {
	provider := w.Exchange.Instance.Provider
	f := newFinding(finding.APIWarning, w.from, provider)
	f.Summary = "The API warned, and the " + provider.Type() + " provider kept quiet"
	if f.Detail = d.Policy.Secrets.Scrub(w.Text); len(f.Detail) > maxWarning {
		f.Detail = strings.ToValidUTF8(f.Detail[:maxWarning], "") + "…"
	}
	f.Fingerprint = finding.Fingerprint(f.Kind, cmp.Or(f.Address, provider.Type()), wire.Shape(d.withoutValues(f.Detail, w.Exchange)))
	if len(w.from.Blocks) == 1 {
		d.place(&f, w.from.Blocks[0], w.from.Blocks[0].DeclRange, true)
	}
	return f
}

// withoutValues takes out of a warning the words that it repeats from the resource.
func (d *Describer) withoutValues(text string, e *traffic.Exchange) string {
	words := strings.Fields(text)
	for _, call := range d.Attributor.Owners(e) {
		words = slices.DeleteFunc(words, func(word string) bool { return d.Attributor.IsValueOf(call, strings.Trim(word, ".,:;'")) })
	}
	return strings.Join(words, " ")
}
