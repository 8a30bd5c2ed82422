package accept

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// rule is an accept block. A finding has to meet each condition that it sets.
type rule struct {
	kinds []finding.Kind
	// checkRules holds the names of rules of check.
	checkRules          []finding.Rule
	address, path, root *pattern
	text                string

	acceptance report.Acceptance
	conditions []string
	// dir is the folder of the settings file.
	dir string
}

func parseRule(block *hcl.Block, root repo.Root) (*rule, hcl.Diagnostics) {
	schema := &hcl.BodySchema{Attributes: []hcl.AttributeSchema{
		{Name: "kind"}, {Name: "rule"}, {Name: "address"}, {Name: "path"}, {Name: "text"}, {Name: "root"}, {Name: "reason"},
	}}
	content, faults := block.Body.Content(schema)
	at := block.DefRange
	r := &rule{
		acceptance: report.Acceptance{Source: "rule", File: shown(root, at.Filename), Line: at.Start.Line},
		dir:        filepath.Dir(at.Filename),
	}
	for _, key := range schema.Attributes {
		if attribute := content.Attributes[key.Name]; attribute != nil {
			faults = append(faults, r.set(attribute)...)
		}
	}
	if len(r.conditions) == 0 && !faults.HasErrors() {
		faults = config.ErrorAt("Rule would accept everything", "Give it a kind, a rule, an address, a path, a text or a root.", at)
	}
	return r, faults
}

func (r *rule) set(attribute *hcl.Attribute) hcl.Diagnostics {
	values, faults := config.ConstantStrings(attribute, attribute.Name == "kind" || attribute.Name == "rule")
	if faults.HasErrors() {
		return faults
	}
	value := strings.TrimSpace(strings.Join(values, ","))
	if attribute.Name == "reason" {
		r.acceptance.Reason = value
		return nil
	}
	if value == "" {
		return config.ErrorAt("Empty "+attribute.Name, "Give it a value, or remove it.", attribute.Range)
	}
	r.conditions = append(r.conditions, attribute.Name+" "+value)
	switch attribute.Name {
	case "kind":
		var err error
		if r.kinds, err = parseKinds(values); err != nil {
			return config.ErrorAt("Invalid value for kind", err.Error(), attribute.Expr.Range())
		}
	case "rule":
		for _, name := range values {
			if !slices.Contains(finding.Rules(), finding.Rule(name)) {
				return config.ErrorAt("Invalid value for rule", fmt.Sprintf("check has no rule %q. It has these: %v.", name, finding.Rules()), attribute.Expr.Range())
			}
			r.checkRules = append(r.checkRules, finding.Rule(name))
		}
	case "address":
		r.address = newPattern(value, ".[")
	case "path":
		r.path = newPattern(value, ".[")
	case "root":
		r.root = newPattern(strings.TrimSuffix(strings.TrimPrefix(value, "./"), "/"), "/")
	case "text":
		r.text = squeeze(value)
	}
	return nil
}

func (r *rule) matches(e report.Entry) bool {
	// A finding without an address is accepted only if it would be for each resource that it may be.
	addresses := e.Candidates
	if len(addresses) == 0 || e.Address != "" {
		addresses = []string{e.Address}
	}
	if hasUnlisted := e.MoreCandidates > 0; hasUnlisted && r.address != nil {
		return false
	}
	if r.checkRules != nil && !slices.Contains(r.checkRules, e.Rule) {
		return false
	}
	kinds := r.kinds
	if r.address != nil || r.path != nil {
		kinds = widen(kinds)
	}
	// A rule is written from what the terminal shows, which may have a key or a word that a report lacks.
	worded := []*finding.Finding{&e.Finding}
	if e.OnTerminal != nil {
		worded = append(worded, e.OnTerminal)
	}
	matchesWords := slices.ContainsFunc(worded, func(f *finding.Finding) bool {
		return r.path.matches(f.Path) && strings.Contains(squeeze(f.Summary+" "+f.Detail), r.text)
	})
	matchesAddresses := !slices.ContainsFunc(addresses, func(address string) bool { return !r.address.matches(address) })
	return hasKind(kinds, e.Kind) && r.root.matches(e.Root) && matchesWords && matchesAddresses
}

// squeeze lets text that was copied from wrapped output match.
func squeeze(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

func (r *rule) pointOut(into *report.Report, seen *coverage) {
	if !r.root.matches(seen.root.Name) || seen.rulesOut(r.kinds, r.address.literal()) {
		shared := r.root.literal() != seen.root.Name && seen.isShared(r.dir)
		into.AddStale(r.acceptance, "rule for "+strings.Join(r.conditions, " and "), shared)
	}
}
