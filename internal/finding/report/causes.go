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

// This file holds what the terminal and the Markdown report both say of a plan's causes. Nothing here is escaped.

// CauseEntry is a root cause of a plan's changes, with its place in the repository.
type CauseEntry struct {
	finding.Cause
	Root string `json:"root,omitempty"`
	// RepoFile is File relative to the repository. It is empty for a file outside it.
	RepoFile string `json:"repo_file,omitempty"`
}

const (
	// maxAddressesNamed is the most instances that one line of a cause's tree names. More are counted.
	maxAddressesNamed = 3
	// maxAddressesLength is how long the addresses on one line may be together, if there are several.
	maxAddressesLength = 70
	// maxSeparateNewCauses is the most new blocks that each get a paragraph. More share one.
	maxSeparateNewCauses = 2
	// maxTreeDepth is the deepest indentation of a cause's tree.
	maxTreeDepth = 10
)

// effectVerbs complete a line such as "replaces aws_vpc.main".
var effectVerbs = map[finding.EffectAction]string{
	finding.Destroys: "DESTROYS", finding.Replaces: "replaces", finding.Forgets: "forgets", finding.Updates: "updates",
	finding.Creates: "creates", finding.Imports: "imports", finding.Moves: "moves",
}

// gravestActionRank is 0 for a cause that destroys something, 1 for one that replaces something, and else 2.
func (c CauseEntry) gravestActionRank() int {
	for rank, action := range []finding.EffectAction{finding.Destroys, finding.Replaces} {
		if slices.ContainsFunc(c.Effects, func(effect finding.Effect) bool { return effect.Action == action }) {
			return rank
		}
	}
	return 2
}

// addressesByAction returns the instances that the plans destroy or replace, each once.
func (r *Report) addressesByAction(action finding.EffectAction) []string {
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

// causeCountSentence says how many changes and causes there are, without a full stop.
func (r *Report) causeCountSentence() string {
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
		return "1 change has " + phrase.Count(len(r.Causes), "cause")
	default:
		return phrase.Count(len(changes), "change") + " have " + phrase.Count(len(r.Causes), "cause")
	}
}

// lossSentence says how many resources are replaced and destroyed. It is empty for a plan with no changes.
func (r *Report) lossSentence() string {
	are := func(count int) string {
		if count == 1 {
			return " is "
		}
		return " are "
	}
	replaced := len(r.addressesByAction(finding.Replaces))
	destroyed := len(r.addressesByAction(finding.Destroys))
	switch {
	case len(r.Causes) == 0:
		return ""
	case replaced > 0 && destroyed > 0:
		return fmt.Sprintf("%s%sreplaced, and %d%sdestroyed.", phrase.Count(replaced, "resource"), are(replaced), destroyed, are(destroyed))
	case replaced > 0:
		return phrase.Count(replaced, "resource") + are(replaced) + "replaced."
	case destroyed > 0:
		return phrase.Count(destroyed, "resource") + are(destroyed) + "destroyed."
	default:
		return "Nothing is replaced or destroyed."
	}
}

// changeUnderCause identifies one instance among the changes of one kind of cause.
type changeUnderCause struct {
	root, address string
	kind          finding.CauseKind
}

// splitByCause returns the findings that no cause tells, and the gravest severity of the others, for each change.
func (r *Report) splitByCause(entries []Entry) (untold []Entry, severities map[changeUnderCause]finding.Severity) {
	severities = map[changeUnderCause]finding.Severity{}
	for _, c := range r.Causes {
		for _, address := range c.Changes {
			severities[changeUnderCause{c.Root, address, c.Kind}] = finding.Note
		}
	}
	for _, e := range entries {
		key := changeUnderCause{e.Root, e.Address, e.Cause}
		if severity, isTold := severities[key]; !isTold || e.IsOutsidePlan {
			untold = append(untold, e)
		} else if e.Severity.Rank() > severity.Rank() {
			severities[key] = e.Severity
		}
	}
	return untold, severities
}

// severityOf returns the gravest severity among the open findings of a cause.
func severityOf(c CauseEntry, severities map[changeUnderCause]finding.Severity) finding.Severity {
	gravest := finding.Note
	for _, address := range c.Changes {
		if severity := severities[changeUnderCause{c.Root, address, c.Kind}]; severity.Rank() > gravest.Rank() {
			gravest = severity
		}
	}
	return gravest
}

// withNewBlocksTogether puts the causes that only create a new block into one last cause, if there are more than a few.
func (r *Report) withNewBlocksTogether(causes []CauseEntry) []CauseEntry {
	isPlainlyNew := func(c CauseEntry) bool { return c.Kind == finding.CauseNew && len(c.Effects) == 1 }
	others := slices.DeleteFunc(slices.Clone(causes), isPlainlyNew)
	count := len(causes) - len(others)
	if count <= maxSeparateNewCauses || r.hasSeveralRootModules() {
		return causes
	}
	together := CauseEntry{Cause: finding.Cause{Kind: finding.CauseNew, Summary: phrase.Count(count, "block") + " are new"}}
	effect := finding.Effect{Action: finding.Creates}
	for _, c := range causes {
		if isPlainlyNew(c) {
			effect.Addresses = append(effect.Addresses, c.Changes...)
		}
	}
	together.Effects = []finding.Effect{effect}
	return append(others, together)
}

// instancesPhrase names a few instances, and counts more by their block or their type. name formats an address or a type.
func instancesPhrase(addresses []string, maxNamed int, name func(string) string) string {
	isShort := len(addresses) == 1 || len(strings.Join(addresses, "")) <= maxAddressesLength
	if len(addresses) <= maxNamed && (isShort || maxNamed > maxAddressesNamed) {
		names := make([]string, len(addresses))
		for i, address := range addresses {
			names[i] = name(address)
		}
		return joinWithAnd(names)
	}
	block := addrs.WithoutKeys(addresses[0])
	if !slices.ContainsFunc(addresses, func(address string) bool { return addrs.WithoutKeys(address) != block }) {
		return fmt.Sprintf("%d instances of %s", len(addresses), name(block))
	}
	counts := map[string]int{}
	for _, address := range addresses {
		counts[addrs.ResourceType(address)]++
	}
	types := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	var parts []string
	left := len(addresses)
	for _, typeName := range types[:min(len(types), shortList+1)] {
		parts = append(parts, fmt.Sprintf("%d %s", counts[typeName], name(typeName)))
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

// effectSentence says what an effect does to which instances, and through which arguments.
func effectSentence(effect finding.Effect, maxNamed int, name func(string) string) string {
	sentence := cmp.Or(effectVerbs[effect.Action], "changes") + " " + instancesPhrase(effect.Addresses, maxNamed, name)
	if len(effect.Through) == 0 {
		return sentence
	}
	names := make([]string, len(effect.Through))
	for i, argument := range effect.Through {
		names[i] = name(argument)
	}
	return sentence + ", through " + joinFirstFewAndCountRest(names, shortList)
}

// valueChangeText gives one difference on a line.
func valueChangeText(change finding.ValueChange) string {
	var values string
	switch {
	case change.From == "" && change.To == "":
		return change.Path
	case change.IsDrift:
		return driftSentence(change, func(text string) string { return text })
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

// driftSentence says what has happened to a value. An arrow would read as what the plan does. code formats a value or a
// path.
func driftSentence(change finding.ValueChange, code func(string) string) string {
	subject := "it"
	if change.Path != "" {
		subject = code(change.Path)
	}
	switch {
	case change.From == "":
		return subject + " has gained " + code(change.To)
	case change.To == "":
		return subject + " has lost " + code(change.From)
	default:
		return subject + " was " + code(change.From) + " and is now " + code(change.To)
	}
}
