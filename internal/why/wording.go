package why

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/why/cause"
	"github.com/tfwitness/tfwitness/internal/why/source"
	"github.com/tfwitness/tfwitness/internal/why/trace"
)

const (
	// maxNamed limits how many resources one sentence lists. maxMoves limits how many moved blocks are suggested
	// for one rename.
	maxNamed = 3
	maxMoves = 5
)

// describeCause builds the report entry for a root cause, showing only the values that the redaction policy allows.
func (e *planExplainer) describeCause(c *cause.Cause, policy redact.ValueDisplayPolicy) finding.Cause {
	described := finding.Cause{Kind: c.Kind, Edit: e.formatOldAndNewValueOfEdit(c, policy), Effects: e.buildTreeOfChangesFromCause(c, policy)}
	described.Summary, described.Detail = e.summaryAndDetailOfCause(c, policy)
	described.NextStep = e.adviceForCause(c)
	at := c.At
	if call := e.downloads[path.Dir(at.Filename)]; call != nil {
		at = call.DeclRange
	}
	described.File = at.Filename
	described.Line = at.Start.Line
	for _, change := range c.Changes {
		described.Changes = append(described.Changes, change.Instance.Address)
	}
	for i, effect := range described.Effects {
		isSameEdit := func(a, b finding.ValueChange) bool { return a.From == b.From && a.To == b.To }
		if slices.EqualFunc(effect.Values, described.Edit, isSameEdit) {
			described.Effects[i].Values = nil
		}
	}
	return described
}

// summaryAndDetailOfCause returns the one-line summary of a cause, and the detail text, which gives the evidence and
// says what the user can do.
func (e *planExplainer) summaryAndDetailOfCause(c *cause.Cause, policy redact.ValueDisplayPolicy) (summary, detail string) {
	subject := addressThatCauseIsAbout(c)
	switch c.Kind {
	case finding.CauseEdit:
		return summaryOfEditCause(c, policy), sentenceOnEvidenceOfEdit(c.Evidence)
	case finding.CauseLookupChanged:
		return c.Subject + " returns something new", "Its arguments are as they were, so what it looks up has changed."
	case finding.CauseNew:
		if c.Variant == cause.OnlySomeInstances {
			return c.Subject + " has new instances", ""
		}
		return c.Subject + " is new", ""
	case finding.CauseRemoved:
		return describeResourceRemovalCause(c)
	case finding.CauseForgotten:
		return subject + " leaves the state", "The object itself is kept, and is no longer managed."
	case finding.CauseImported:
		return subject + " is imported", detailOfImportCause(c)
	case finding.CauseMoved:
		return summaryOfMoveCause(c), ""
	case finding.CauseTainted:
		return subject + " is tainted", "Its creation failed part of the way, or somebody marked it."
	case finding.CauseRequested:
		if c.Variant == cause.DestroyMode {
			return "The plan was made with -destroy", ""
		}
		return "You asked for " + subject + " to be replaced, with -replace", ""
	case finding.CauseProviderUpgrade:
		summary = fmt.Sprintf("The provider %s went from %s to %s", path.Base(c.Subject), c.OldVersion, c.NewVersion)
		return summary, "Nobody changed these arguments, so the upgrade has most likely changed a default or what is read back. " + sentenceOnEvidenceOfProviderUpgrade(
			c.Evidence,
		)
	case finding.CauseSensitivity:
		return "Only the sensitivity of " + e.nameOfValueThatCauseIsAbout(c, policy) + " changes", "The value itself stays as it is."
	case finding.CauseRenamed:
		if slices.Equal(c.Others, []string{c.Subject}) {
			return "You changed the instance keys of " + c.Subject, detailOfRenameCause(c)
		}
		return "You renamed " + joinNamesAsEnglishList(c.Others) + " to " + c.Subject, detailOfRenameCause(c)
	case finding.CauseIndexShift:
		return describeCountIndexShiftCause(c, policy)
	case finding.CauseDeferredRead:
		return "A depends_on makes " + joinNamesAsEnglishList(c.Others) + " wait for the apply",
			"The read is put off only because " + joinNamesAsEnglishList(c.WaitsFor) + " has a change pending. Its result is therefore unknown, although it may well stay the same."
	case finding.CauseDrift:
		return describeDriftCause(c)
	case finding.CauseAlwaysNew:
		return c.Origin.Name + "() gives a new value in every plan",
			"These changes come back after every apply."
	case finding.CauseUndecided:
		return e.describeUndeterminedCause(c, policy)
	default:
		return e.describePerpetualDiffCause(c, policy)
	}
}

// addressThatCauseIsAbout returns the address to name in a cause's summary. That is the instance's address if the cause
// directly changes just one instance of its block, and otherwise the address without instance keys.
func addressThatCauseIsAbout(c *cause.Cause) string {
	direct := changesCausedDirectly(c)
	if len(direct) == 1 && direct[0].Instance.Addr.ResourceBlockAddress() == c.Subject {
		return direct[0].Instance.Address
	}
	return c.Subject
}

func changesCausedDirectly(c *cause.Cause) []*cause.InstanceChange {
	return slices.DeleteFunc(slices.Clone(c.Changes), func(change *cause.InstanceChange) bool { return change.Parent != nil })
}

// firstDirectlyChangedArgument returns the first argument that a cause changes directly, or nil.
func firstDirectlyChangedArgument(c *cause.Cause) *cause.ChangedArgument {
	for _, change := range c.Changes {
		if change.Parent == nil && len(change.Arguments) > 0 {
			return change.Arguments[0]
		}
	}
	return nil
}

func joinNamesAsEnglishList(names []string) string {
	switch {
	case len(names) > maxNamed:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamed], ", "), len(names)-maxNamed)
	case len(names) > 1:
		return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
	default:
		return strings.Join(names, "")
	}
}

// nameOfVariableOrArgumentAtOrigin returns the name of the variable, local value or argument whose expression is
// responsible for a cause, such as "var.region" or "cidr_block of aws_vpc.main".
func nameOfVariableOrArgumentAtOrigin(c *cause.Cause, policy redact.ValueDisplayPolicy) string {
	holder := c.Origin.Holder
	name := holder.Name
	if mayShowMapKeysOfEditedValue(c, policy) {
		for _, key := range holder.Keys {
			switch {
			case strings.HasPrefix(key, "["):
				name += key
			case hclsyntax.ValidIdentifier(key):
				name += "." + key
			default:
				name += fmt.Sprintf("[%q]", key)
			}
		}
	}
	if holder.Owner == "" {
		return name
	}
	return name + " of " + holder.Owner
}

// mayShowMapKeysOfEditedValue reports whether the message for a root cause may include the map keys that lead to the edited
// expression, such as "alice" in var.users["alice"]. The keys are hidden if the value involves a secret. Keys from a
// .tfvars file are shown only with --show-values.
func mayShowMapKeysOfEditedValue(c *cause.Cause, policy redact.ValueDisplayPolicy) bool {
	return !editInvolvesSecretValue(c) && (moduleFile.MatchString(c.Origin.At.Filename) || policy.ShowValues)
}

// nameOfValueThatCauseIsAbout returns the name of the value that a cause is about: the variable or local value that
// supplies it, or else the resource's argument.
func (e *planExplainer) nameOfValueThatCauseIsAbout(c *cause.Cause, policy redact.ValueDisplayPolicy) string {
	if c.Origin != nil && c.Origin.Holder.Input != "" {
		return nameOfVariableOrArgumentAtOrigin(c, policy)
	}
	argument := firstDirectlyChangedArgument(c)
	if argument == nil {
		return addressThatCauseIsAbout(c)
	}
	exposure, _ := redactionClassesOfArgumentValues(c, argument)
	owner := argument.Instance.Address
	if len(changesCausedDirectly(c)) > 1 {
		owner = argument.Instance.Addr.ResourceBlockAddress()
	}
	if name := redactedArgumentPathText(argument, exposure, policy); name != "" {
		return name + " of " + owner
	}
	return owner
}

func summaryOfEditCause(c *cause.Cause, policy redact.ValueDisplayPolicy) string {
	if c.Variant == cause.ModuleVersion && c.OldVersion != "" && c.NewVersion != "" {
		return fmt.Sprintf("You changed the version of %s from %s to %s", c.Subject, c.OldVersion, c.NewVersion)
	}
	switch {
	case c.Variant == cause.ModuleVersion:
		return "You changed the source or the version of " + c.Subject
	case c.Origin.Name != "":
		return "You edited the file " + c.Origin.Name
	case len(c.Origin.Holder.Keys) > 0 && !mayShowMapKeysOfEditedValue(c, policy):
		// The map keys that lead to the edited entry must be hidden, so say "edited" even if the entry was added or
		// removed. Otherwise, adding one entry to var.users would be reported as "You added var.users", which
		// is untrue.
		return "You edited " + nameOfVariableOrArgumentAtOrigin(c, policy)
	case c.Origin.Kind == trace.Added:
		return "You added " + nameOfVariableOrArgumentAtOrigin(c, policy)
	case c.Origin.Kind == trace.Removed:
		return "You took out " + nameOfVariableOrArgumentAtOrigin(c, policy)
	case c.Origin.Kind == trace.Outside:
		return nameOfVariableOrArgumentAtOrigin(c, policy) + " has been given a new value"
	default:
		return "You edited " + nameOfVariableOrArgumentAtOrigin(c, policy)
	}
}

func sentenceOnEvidenceOfEdit(evidence cause.Evidence) string {
	switch evidence.Kind {
	case cause.FromSince:
		return "It was different in " + evidence.Revision + ", which --since names as last applied."
	case cause.FromHistory:
		return "It was different at the last apply through tfwitness."
	case cause.FromUncommittedEdit:
		return "The edit is not committed yet."
	case cause.FromEarlierCommit:
		return "The edit is committed. Commit " + evidence.Revision + " is from before it."
	case cause.FromOtherBranch:
		return "The branch " + evidence.Revision + " writes the stored value, so that branch was most likely applied. This plan undoes it."
	case cause.FromLackOfAPI:
		return "Only the configuration can change this value, because no API stores it."
	default:
		return ""
	}
}

func sentenceOnEvidenceOfProviderUpgrade(evidence cause.Evidence) string {
	if evidence.Kind == cause.FromHistory {
		return "The last apply through tfwitness used the old version."
	}
	return "Git has the old version in " + evidence.Revision + "."
}

func describeResourceRemovalCause(c *cause.Cause) (summary, detail string) {
	switch c.Variant {
	case cause.Deposed:
		return "An old object of " + addressThatCauseIsAbout(c) + " is left over", "A replacement with create_before_destroy did not get as far as destroying it. This plan destroys it."
	case cause.OnlySomeInstances:
		return c.Subject + " has lost instances", "Its count or for_each no longer includes them, so the plan destroys them."
	default:
		return c.Subject + " was removed from the configuration", "The plan therefore destroys its objects."
	}
}

func describeCountIndexShiftCause(c *cause.Cause, policy redact.ValueDisplayPolicy) (summary, detail string) {
	summary = "A list has changed, which shifts the indexes of " + c.Subject
	if c.Origin != nil {
		summary = "You edited " + nameOfVariableOrArgumentAtOrigin(c, policy) + ", which shifts the indexes of " + c.Subject
	}
	detail = "Under count, each later instance takes over the values of its neighbour, although an object with those values exists already."
	if c.Variant == cause.InDownloadedModule {
		detail += " The count is in a downloaded module."
	}
	return summary, detail
}

func detailOfImportCause(c *cause.Cause) string {
	if firstDirectlyChangedArgument(c) == nil {
		return ""
	}
	return "The configuration differs from the imported object, so the plan also changes that object."
}

func summaryOfMoveCause(c *cause.Cause) string {
	if direct := changesCausedDirectly(c); len(direct) == 1 {
		return direct[0].Instance.PreviousAddr.String() + " has moved to " + direct[0].Instance.Address
	}
	return "Objects have moved to " + c.Subject
}

func detailOfRenameCause(c *cause.Cause) string {
	lines := []string{"The plan destroys what is at the old address, and creates the same at the new one. A moved block would prevent that:"}
	for _, move := range c.Moves[:min(len(c.Moves), maxMoves)] {
		lines = append(lines, "", "  moved {", "    from = "+move.From, "    to   = "+move.To, "  }")
	}
	if len(c.Moves) > maxMoves {
		lines = append(lines, "", "It takes such a block for "+phrase.CountWithNoun(len(c.Moves)-maxMoves, "more instance")+" too.")
	}
	return strings.Join(lines, "\n")
}

func describeDriftCause(c *cause.Cause) (summary, detail string) {
	subject := addressThatCauseIsAbout(c)
	if c.Variant == cause.Vanished {
		return subject + " has vanished", "It is in the state, but the provider no longer finds it. Somebody removed it, it has expired, or the API never kept it. This plan creates it again."
	}
	summary = subject + " was changed outside Terraform"
	argument := firstDirectlyChangedArgument(c)
	switch {
	case argument == nil || argument.Instance.Addr.ResourceBlockAddress() != c.Subject:
		return summary, "The plan leaves that resource as it is, and passes the new value on to the resources that refer to it."
	case argument.Want.IsKnown() && !compare.EqualIgnoringUnknownAndEmpty(argument.Want, argument.ValueInStateBeforeRefresh()):
		return summary, "The configuration changes the same argument, so this plan overwrites what was set by hand."
	case c.Evidence.Kind == cause.FromHistory:
		return summary, "The last apply through tfwitness left the old value. This plan puts it back."
	default:
		return summary, "This plan puts the old value back. " +
			"If this drift comes back after every apply, the API is not keeping the written value."
	}
}

func (e *planExplainer) describeUndeterminedCause(c *cause.Cause, policy redact.ValueDisplayPolicy) (summary, detail string) {
	const editOrLostValue = "This is most likely an edit that is still to be applied. It could also be a value that the API did not keep. "
	switch {
	case c.Variant == cause.NoVisibleDifference:
		return addressThatCauseIsAbout(c) + " changes, and the plan does not show why", "No argument differs. The change may be in a write-only argument, or in data that only the provider reads."
	case c.Variant == cause.SourceDisagrees:
		return addressThatCauseIsAbout(c) + " changes, and its cause cannot be traced", "The source in the work tree does not give the values that the plan has."
	case c.UnusedVarFile != "":
		detail = "The stored value is the one that " + c.UnusedVarFile + " gives, and this plan does not use that file. Did you mean to pass -var-file=" + c.UnusedVarFile + "?"
	case len(c.Others) > 0:
		detail = "Either " + joinNamesAsEnglishList(c.Others) + " returns something new, or this is an edit that is still to be applied. A saved plan would tell, since it holds the last result."
	case e.Since != "" || c.Origin != nil && c.Origin.Kind == trace.Outside:
		detail = editOrLostValue + "Git does not hold this value, so it cannot tell which. Once an apply has gone through tfwitness, its history can."
	default:
		detail = editOrLostValue + "To tell which, name the commit that was last applied with --since, or apply through tfwitness."
	}
	return e.nameOfValueThatCauseIsAbout(c, policy) + " differs from what is stored", detail
}

// describePerpetualDiffCause returns the summary and the detail for a cause that makes the same change appear again
// after every apply.
func (e *planExplainer) describePerpetualDiffCause(c *cause.Cause, policy redact.ValueDisplayPolicy) (summary, detail string) {
	name := e.nameOfValueThatCauseIsAbout(c, policy)
	switch c.Kind {
	case finding.CauseSpelling:
		summary = name + " is only spelled differently"
		detail = "The written value and the stored one differ only in " + string(c.Spelling) + ". If the API wrote it so, every plan will show this change."
		// Put the advice, which quotes the value that the API stores, on a line of its own, so that word wrapping does
		// not split the value.
		return summary, strings.TrimSpace(detail+" "+sentenceOnEvidenceOfUneditedValue(c.Evidence)) + "\n" + adviceToWriteValueAsAPIStoresIt(c, policy)
	case finding.CauseManagedTwice:
		summary = name + " is managed twice"
		detail = "It is also written by " + joinNamesAsEnglishList(c.Others) + ", and each undoes the other."
	case finding.CauseUnwritten:
		summary = addressThatCauseIsAbout(c) + " has something that the configuration never wrote"
		detail = "The plan takes it away, and the API most likely adds it again."
	case finding.CauseEmpty:
		summary = name + " is written empty, and the API stores nothing for it"
		detail = "The plan adds it again."
	case finding.CauseProviderUnknown:
		summary = "The provider plans an unknown value for " + name
		detail = "No argument differs. Unless the provider has seen a change of its own, as in a file, this comes back in every plan."
	default:
		summary = "The value of " + name + " was not kept"
		detail = "The API or the provider did not keep what was written."
	}
	if c.Variant == cause.Vanished {
		return addressThatCauseIsAbout(c) + " was not kept", "It was created before, and was gone when it was read back."
	}
	return summary, strings.TrimSpace(detail + " " + sentenceOnEvidenceOfUneditedValue(c.Evidence))
}

func adviceToWriteValueAsAPIStoresIt(c *cause.Cause, policy redact.ValueDisplayPolicy) string {
	argument := firstDirectlyChangedArgument(c)
	printer := newValueDiffFormatter(c, argument, policy)
	stored := printer.formatRedactedValue(argument.Have, printer.from)
	// Suggest the API's form of the value as a replacement only if a single expression supplies the
	// whole configured value.
	isWrittenWhole := c.Origin == nil || c.Origin.Now.Type() != cty.NilType && source.AreEqualAfterTypeConversion(c.Origin.Now, argument.Place.Written)
	switch {
	case stored.JSON != nil && stored.Text == string(stored.JSON) && isWrittenWhole:
		return "Write it as " + stored.Text + "."
	case stored.Text == redact.Hidden && !policy.ShowValues:
		return "Write it as it is stored, which --show-values prints."
	default:
		return "Write it as it is stored."
	}
}

func sentenceOnEvidenceOfUneditedValue(evidence cause.Evidence) string {
	switch evidence.Kind {
	case cause.FromFailedApply:
		return "An earlier apply through tfwitness has already tried to set it."
	case cause.FromSince:
		return "It was written the same way in " + evidence.Revision + ", which --since names as last applied."
	case cause.FromHistory:
		return "It was written the same way at the last apply through tfwitness."
	case cause.FromAllCommits:
		return "The evidence is from Git: the configuration is committed, and no recent commit wrote the stored value. " +
			"That also happens after an apply with other variables or uncommitted edits, or after a change by hand that a refresh has put into the state."
	default:
		return ""
	}
}

// findingSummary returns the one-line summary of the finding for one changed argument. path is empty if the finding is
// about a whole resource.
func findingSummary(c *cause.Cause, change *cause.InstanceChange, path string) string {
	what := cmp.Or(path, "The resource")
	if change.Parent != nil && path != "" {
		return path + " follows another change"
	}
	if path == "" && c.Kind != finding.CauseProviderUnknown && c.Variant != cause.Vanished {
		return "The resource is " + pastParticiples[actionCausedBy(c, change)]
	}
	switch c.Kind {
	case finding.CauseEdit:
		return what + " was edited"
	case finding.CauseDrift:
		if c.Variant == cause.Vanished {
			return "The resource has vanished"
		}
		return what + " has drifted"
	case finding.CauseSpelling:
		return what + " is only spelled differently"
	case finding.CauseManagedTwice:
		return what + " is managed twice"
	case finding.CauseAlwaysNew:
		return what + " is new in every plan"
	case finding.CauseUnwritten:
		return what + " has something that was never written"
	case finding.CauseEmpty:
		return what + " is written empty, and is not stored"
	case finding.CauseNotKept:
		return what + " was not kept"
	case finding.CauseProviderUnknown:
		return what + " is computed anew"
	case finding.CauseProviderUpgrade:
		return what + " changes with the provider's upgrade"
	case finding.CauseSensitivity:
		return what + " changes only in its sensitivity"
	case finding.CauseDeferredRead:
		return what + " is unknown only because of a depends_on"
	case finding.CauseIndexShift:
		return what + " gets the value of another index"
	case finding.CauseLookupChanged:
		return what + " follows a data source"
	default:
		return what + " differs from what is stored"
	}
}

var pastParticiples = map[finding.PlannedResourceAction]string{
	finding.Destroys: "destroyed", finding.Replaces: "replaced", finding.Forgets: "forgotten, and its object is kept", finding.Updates: "updated",
	finding.Creates: "new", finding.Imports: "imported", finding.Moves: "moved",
}
