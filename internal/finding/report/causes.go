package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// This file builds the sentences about the root causes of a plan's changes that both the terminal output and the
// Markdown report use. The callers have to escape these sentences for their own format.

// ReportedPlanChangeCause is a root cause of a plan's changes as a report stores it. It adds the root module, and the
// path of the cause's source file relative to the repository.
type ReportedPlanChangeCause struct {
	finding.Cause
	Root string `json:"root,omitempty"`
	// RepoFile is the path of the cause's source file relative to the repository. It is empty for a file
	// outside the repository.
	RepoFile string `json:"repo_file,omitempty"`
}

const (
	// maxAddressesNamed is the greatest number of resource addresses that are printed on one line of the changes listed
	// under a root cause. If there are more, the line gives only their number.
	maxAddressesNamed = 3
	// maxAddressesLength limits the combined length of several resource addresses on one line. If they are longer, the
	// line gives only their number.
	maxAddressesLength = 70
	// maxSeparateNewCauses limits how many newly added Terraform blocks get a paragraph of their own in the explanation
	// of a plan. If more blocks were added, they are all listed in one paragraph.
	maxSeparateNewCauses = 2
	// maxRepeatedDetail applies when several causes of a plan's changes have the same explanatory text. A text of up to
	// this many bytes is printed under each of those causes, and a longer text only under the first.
	maxRepeatedDetail = 80
	// maxTreeDepth is the greatest number of indentation levels in the tree of changes printed under a root cause.
	maxTreeDepth = 10
)

// effectVerbs maps each planned action to the verb that describes it, such as "replaces" in "replaces aws_vpc.main".
var effectVerbs = map[finding.PlannedResourceAction]string{
	finding.Destroys: "DESTROYS", finding.Replaces: "replaces", finding.Forgets: "forgets", finding.Updates: "updates",
	finding.Creates: "creates", finding.Imports: "imports", finding.Moves: "moves",
}

// rankByMostDestructiveAction returns a sort key that puts the most destructive causes first. It is 0 if the cause
// destroys a resource, 1 if it replaces one, and 2 otherwise.
func (c ReportedPlanChangeCause) rankByMostDestructiveAction() int {
	for rank, action := range []finding.PlannedResourceAction{finding.Destroys, finding.Replaces} {
		if slices.ContainsFunc(c.Effects, func(effect finding.ResourceChangeGroup) bool { return effect.Action == action }) {
			return rank
		}
	}
	return 2
}

// addressesWithPlannedAction returns the addresses of the resource instances for which the given action is
// planned, without duplicates.
func (r *Report) addressesWithPlannedAction(action finding.PlannedResourceAction) []string {
	var addresses []string
	seen := map[string]bool{}
	for _, c := range r.Causes {
		for _, effect := range c.Effects {
			for _, address := range effect.Addresses {
				if address = r.prefixWithRootModule(c.Root, address); effect.Action == action && !seen[address] {
					seen[address] = true
					addresses = append(addresses, address)
				}
			}
		}
	}
	return addresses
}

// changeAndCauseCountSentence returns a sentence such as "5 changes have 2 causes", without a final full stop.
func (r *Report) changeAndCauseCountSentence() string {
	changes := map[[2]string]bool{}
	for _, c := range r.Causes {
		for _, address := range c.Changes {
			changes[[2]string{c.Root, address}] = true
		}
	}
	switch len(changes) {
	case 0:
		return "The plan changes no resource"
	case 1:
		return "1 change has " + phrase.CountWithNoun(len(r.Causes), "cause")
	default:
		return phrase.CountWithNoun(len(changes), "change") + " have " + phrase.CountWithNoun(len(r.Causes), "cause")
	}
}

// replaceAndDestroyCountSentence says how many resources are replaced and destroyed. It is empty for a plan with no
// changes.
func (r *Report) replaceAndDestroyCountSentence() string {
	are := func(count int) string {
		if count == 1 {
			return " is "
		}
		return " are "
	}
	replaced := len(r.addressesWithPlannedAction(finding.Replaces))
	destroyed := len(r.addressesWithPlannedAction(finding.Destroys))
	switch {
	case len(r.Causes) == 0:
		return ""
	case replaced > 0 && destroyed > 0:
		return fmt.Sprintf("%s%sreplaced, and %d%sdestroyed.", phrase.CountWithNoun(replaced, "resource"), are(replaced), destroyed, are(destroyed))
	case replaced > 0:
		return phrase.CountWithNoun(replaced, "resource") + are(replaced) + "replaced."
	case destroyed > 0:
		return phrase.CountWithNoun(destroyed, "resource") + are(destroyed) + "destroyed."
	default:
		return "Nothing is replaced or destroyed."
	}
}

// resourceAndCauseKind is a map key that combines a resource instance with the kind of root cause that changes it.
type resourceAndCauseKind struct {
	root, address string
	kind          finding.PlanChangeCauseKind
}

// separateFindingsExplainedByCauses keeps a report from printing a planned change twice, once under its root cause and
// once as a finding. It returns the findings that no root cause in the report explains, which must still be printed.
// For the other findings it returns only the highest severity, by resource instance and kind of cause.
func (r *Report) separateFindingsExplainedByCauses(
	entries []ReportedFinding,
) (unexplained []ReportedFinding, severities map[resourceAndCauseKind]finding.Severity) {
	severities = map[resourceAndCauseKind]finding.Severity{}
	for _, c := range r.Causes {
		for _, address := range c.Changes {
			severities[resourceAndCauseKind{c.Root, address, c.Kind}] = finding.Note
		}
	}
	for _, e := range entries {
		key := resourceAndCauseKind{e.Root, e.Address, e.Cause}
		if severity, isTold := severities[key]; !isTold || e.IsOutsidePlan {
			unexplained = append(unexplained, e)
		} else if e.Severity.Rank() > severity.Rank() {
			severities[key] = e.Severity
		}
	}
	return unexplained, severities
}

// highestSeverityForCause returns the severity to print for a root cause of a plan's changes. That is the highest
// severity that the map holds for any resource instance which the cause changes.
func highestSeverityForCause(c ReportedPlanChangeCause, severities map[resourceAndCauseKind]finding.Severity) finding.Severity {
	gravest := finding.Note
	for _, address := range c.Changes {
		if severity := severities[resourceAndCauseKind{c.Root, address, c.Kind}]; severity.Rank() > gravest.Rank() {
			gravest = severity
		}
	}
	return gravest
}

// mergeCausesThatOnlyAddResources shortens the list of reasons for a plan's changes. Each newly added Terraform block
// is normally a separate item in that list. If there are more than maxSeparateNewCauses such items, they are replaced
// by one combined item at the end. A report that covers several root modules is not shortened.
func (r *Report) mergeCausesThatOnlyAddResources(causes []ReportedPlanChangeCause) []ReportedPlanChangeCause {
	isPlainlyNew := func(c ReportedPlanChangeCause) bool { return c.Kind == finding.CauseNew && len(c.Effects) == 1 }
	others := slices.DeleteFunc(slices.Clone(causes), isPlainlyNew)
	count := len(causes) - len(others)
	if count <= maxSeparateNewCauses || r.hasSeveralRootModules() {
		return causes
	}
	together := ReportedPlanChangeCause{Cause: finding.Cause{Kind: finding.CauseNew, Summary: phrase.CountWithNoun(count, "block") + " are new"}}
	effect := finding.ResourceChangeGroup{Action: finding.Creates}
	for _, c := range causes {
		if isPlainlyNew(c) {
			effect.Addresses = append(effect.Addresses, c.Changes...)
		}
	}
	together.Effects = []finding.ResourceChangeGroup{effect}
	return append(others, together)
}

// listOrCountResourceInstances describes a list of resource instances. It lists the addresses if there are only a few.
// Otherwise it counts them, as in "12 instances of aws_subnet.a" or "3 aws_subnet and 2 aws_route". formatName is
// applied to each address and resource type.
func listOrCountResourceInstances(addresses []string, maxNamed int, formatName func(string) string) string {
	isShort := len(addresses) == 1 || len(strings.Join(addresses, "")) <= maxAddressesLength
	if len(addresses) <= maxNamed && (isShort || maxNamed > maxAddressesNamed) {
		names := make([]string, len(addresses))
		for i, address := range addresses {
			names[i] = formatName(address)
		}
		return joinWithAnd(names)
	}
	block := addrs.WithoutIndexesAndKeys(addresses[0])
	if !slices.ContainsFunc(addresses, func(address string) bool { return addrs.WithoutIndexesAndKeys(address) != block }) {
		return fmt.Sprintf("%d instances of %s", len(addresses), formatName(block))
	}
	counts := map[string]int{}
	for _, address := range addresses {
		counts[addrs.ResourceType(address)]++
	}
	types := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	var parts []string
	left := len(addresses)
	for _, typeName := range types[:min(len(types), shortList+1)] {
		parts = append(parts, fmt.Sprintf("%d %s", counts[typeName], formatName(typeName)))
		left -= counts[typeName]
	}
	if left > 0 {
		parts = append(parts, fmt.Sprintf("%d more", left))
	}
	return joinWithAnd(parts)
}

func joinWithAnd(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// describeResourceChangeGroup describes a group of planned changes by its action, its resource instances and the
// affected arguments, as in "replaces aws_subnet.a, through vpc_id".
func describeResourceChangeGroup(group finding.ResourceChangeGroup, maxNamed int, formatName func(string) string) string {
	sentence := cmp.Or(effectVerbs[group.Action], "changes") + " " + listOrCountResourceInstances(group.Addresses, maxNamed, formatName)
	if len(group.Through) == 0 {
		return sentence
	}
	names := make([]string, len(group.Through))
	for i, argument := range group.Through {
		names[i] = formatName(argument)
	}
	return sentence + ", through " + phrase.JoinFirstFewAndCountRest(names, shortList)
}

// formatValueChangeOnOneLine formats the change of one value as a single line, such as "port: 80 -> 443".
func formatValueChangeOnOneLine(change finding.ValueChange) string {
	var values string
	switch {
	case change.From == "" && change.To == "":
		return change.Path
	case change.IsDrift:
		return describeDriftOfValue(change, func(text string) string { return text })
	case change.From == "":
		values = "+ " + change.To
	case change.To == "":
		values = "- " + change.From
	default:
		values = change.From + " -> " + change.To
	}
	if change.Path == "" {
		return values
	}
	return change.Path + ": " + values
}

// describeDriftOfValue describes a change made outside Terraform, as in "port was 80 and is now 443". It uses words,
// because readers would take "80 -> 443" for a planned change. formatAsCode is applied to each value and to the
// attribute path.
func describeDriftOfValue(change finding.ValueChange, formatAsCode func(string) string) string {
	subject := "it"
	if change.Path != "" {
		subject = formatAsCode(change.Path)
	}
	switch {
	case change.From == "":
		return subject + " has gained " + formatAsCode(change.To)
	case change.To == "":
		return subject + " has lost " + formatAsCode(change.From)
	default:
		return subject + " was " + formatAsCode(change.From) + " and is now " + formatAsCode(change.To)
	}
}
