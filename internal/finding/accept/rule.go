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

// acceptRule is an accept block of the settings file. The block accepts a finding if the finding meets all of the
// block's conditions, such as its kind and address.
type acceptRule struct {
	kinds []finding.Kind
	// checkRules holds the `rule` argument of the accept block: names of rules of `tfwitness check`, such as
	// "unused-input". If the list is set, the block suppresses only the findings that those rules produced.
	checkRules          []finding.CheckRuleName
	address, path, root *wildcardPattern
	text                string

	acceptance report.Acceptance
	conditions []string
	// dir is the folder of the tfwitness settings file that contains this accept block.
	dir string
}

func parseAcceptRule(block *hcl.Block, root repo.RootModuleLocation) (*acceptRule, hcl.Diagnostics) {
	schema := &hcl.BodySchema{Attributes: []hcl.AttributeSchema{
		{Name: "kind"}, {Name: "rule"}, {Name: "address"}, {Name: "path"}, {Name: "text"}, {Name: "root"}, {Name: "reason"},
	}}
	content, faults := block.Body.Content(schema)
	at := block.DefRange
	r := &acceptRule{
		acceptance: report.Acceptance{Source: "rule", File: displayPath(root, at.Filename), Line: at.Start.Line},
		dir:        filepath.Dir(at.Filename),
	}
	for _, key := range schema.Attributes {
		if attribute := content.Attributes[key.Name]; attribute != nil {
			faults = append(faults, r.setFromHCLAttribute(attribute)...)
		}
	}
	if len(r.conditions) == 0 && !faults.HasErrors() {
		faults = config.ErrorDiagnosticAt("Rule would accept everything", "Give it a kind, a rule, an address, a path, a text or a root.", at)
	}
	return r, faults
}

func (r *acceptRule) setFromHCLAttribute(attribute *hcl.Attribute) hcl.Diagnostics {
	values, faults := config.ConstantAttributeAsStrings(attribute, attribute.Name == "kind" || attribute.Name == "rule")
	if faults.HasErrors() {
		return faults
	}
	value := strings.TrimSpace(strings.Join(values, ","))
	if attribute.Name == "reason" {
		r.acceptance.Reason = value
		return nil
	}
	if value == "" {
		return config.ErrorDiagnosticAt("Empty "+attribute.Name, "Give it a value, or remove it.", attribute.Range)
	}
	r.conditions = append(r.conditions, attribute.Name+" "+value)
	switch attribute.Name {
	case "kind":
		var err error
		if r.kinds, err = parseFindingKinds(values); err != nil {
			return config.ErrorDiagnosticAt("Invalid value for kind", err.Error(), attribute.Expr.Range())
		}
	case "rule":
		for _, name := range values {
			if !slices.Contains(finding.AllCheckRuleNames(), finding.CheckRuleName(name)) {
				return config.ErrorDiagnosticAt(
					"Invalid value for rule",
					fmt.Sprintf("check has no rule %q. It has these: %v.", name, finding.AllCheckRuleNames()),
					attribute.Expr.Range(),
				)
			}
			r.checkRules = append(r.checkRules, finding.CheckRuleName(name))
		}
	case "address":
		r.address = newWildcardPattern(value, ".[")
	case "path":
		r.path = newWildcardPattern(value, ".[")
	case "root":
		r.root = newWildcardPattern(strings.TrimSuffix(strings.TrimPrefix(value, "./"), "/"), "/")
	case "text":
		r.text = collapseSpace(value)
	}
	return nil
}

func (r *acceptRule) matches(e report.ReportedFinding) bool {
	// If tfwitness could not tell which resource a finding is about, the finding lists several candidate addresses. The
	// accept rule must then match every one of them.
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
		kinds = addEquivalentFindingKinds(kinds)
	}
	// A finding may have two versions: one for report files, and one for the terminal that shows more map keys and
	// values. The user may have copied the attribute path or the text in an accept rule from either version, so try to
	// match both.
	worded := []*finding.Finding{&e.Finding}
	if e.OnTerminal != nil {
		worded = append(worded, e.OnTerminal)
	}
	matchesWords := slices.ContainsFunc(worded, func(f *finding.Finding) bool {
		return r.path.matches(f.Path) && strings.Contains(collapseSpace(f.Summary+" "+f.Detail), r.text)
	})
	matchesAddresses := !slices.ContainsFunc(addresses, func(address string) bool { return !r.address.matches(address) })
	return kindFilterAllows(kinds, e.Kind) && r.root.matches(e.Root) && matchesWords && matchesAddresses
}

// collapseSpace replaces each run of white space with one space, so that text copied from wrapped output still matches.
func collapseSpace(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

func (r *acceptRule) reportIfNoLongerNeeded(into *report.Report, examined *resourcesExaminedByRun) {
	if !r.root.matches(examined.root.Name) || examined.provesAddressHasNoFinding(r.kinds, r.address.textIfNoWildcard()) {
		shared := r.root.textIfNoWildcard() != examined.root.Name && examined.isSharedWithOtherRootModules(r.dir)
		into.AddUnusedSuppression(r.acceptance, "rule for "+strings.Join(r.conditions, " and "), shared)
	}
}
