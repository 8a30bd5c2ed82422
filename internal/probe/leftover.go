package probe

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/journal"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

var errNoAccount = errors.New("an earlier probe made it through a provider configuration that this run does not have")

// providerAccountOfLeftoverObject takes the on-disk record of an object that an earlier run left behind. It returns
// this run's provider configuration that points at the server or account where that object was created, or nil if there
// is no such configuration.
func (p *Probe) providerAccountOfLeftoverObject(entry *journal.CreatedObject) *configuredProviderAccount {
	var found *configuredProviderAccount
	for _, a := range p.accounts {
		if !entry.WasCreatedWithSameProviderAndServer(a.Provider.Source, a.Identity) || !a.config.IsWhollyKnown() ||
			p.lookUpSchema(entry.Provider, protocol.Managed, entry.Type) == nil {
			continue
		}
		// Several provider configurations may point at the same server. Prefer the one whose credentials created
		// the object.
		if entry.WasCreatedWithCredentials(a.Identity) {
			return a
		}
		if found == nil || slices.ContainsFunc(p.resources, func(r *resource) bool { return r.Address == entry.Address && r.account == a.ProviderAccount }) {
			found = a
		}
	}
	return found
}

// loadLeftoverObject returns the object that an earlier run recorded in a journal entry. It returns nil if no provider
// configuration of this run points at that object's server or account.
func (p *Probe) loadLeftoverObject(entry *journal.CreatedObject) *sandbox.LeftoverObject {
	a := p.providerAccountOfLeftoverObject(entry)
	if a == nil {
		return nil
	}
	planned := compare.Absent
	if i := slices.IndexFunc(p.resources, func(r *resource) bool { return r.Address == entry.Address }); i >= 0 {
		planned = p.resources[i].planned
	}
	tree := argument.NewTree(entry.Type, p.lookUpSchema(entry.Provider, protocol.Managed, entry.Type))
	return sandbox.LoadLeftoverObjectFromJournal(entry, tree, a.ProviderAccount, planned, p.options.Limits)
}

// leftoverObjectsInAccountsUsedByThisRun looks at the objects that earlier runs of the probe command failed to destroy.
// It returns the on-disk records of those that are known to be in an account to which the current run is connected.
// Either of these facts proves that for an object:
//
//   - The object was created with the same credentials as the current run has.
//   - The current run can read the object, or another one created in the same run with the same provider configuration.
func (p *Probe) leftoverObjectsInAccountsUsedByThisRun() map[*journal.CreatedObject]bool {
	known := map[*journal.CreatedObject]bool{}
	for _, entry := range p.journal.Left {
		// The function below checks whether an object that an earlier run left behind is in an account that the current
		// run uses. A panic in that check is ignored, which leaves the object out of the result.
		_ = parallel.RunRecoveringPanic(func() error {
			leftover := p.loadLeftoverObject(entry)
			if leftover == nil || known[entry] {
				return nil
			}
			if !entry.WasCreatedWithCredentials(leftover.Account.Identity) && !leftover.CanBeReadFromAPIByItsRandomizedName() {
				return nil
			}
			for _, other := range p.journal.Left {
				if other.IsFromSameRunAndProviderConfig(entry) && p.providerAccountOfLeftoverObject(other) == p.providerAccountOfLeftoverObject(entry) {
					known[other] = true
				}
			}
			return nil
		})
	}
	return known
}

// destroyLeftoversOfEarlierRuns destroys the objects that earlier runs left behind. It returns the objects that may
// still exist, and the number that are now gone.
func (p *Probe) destroyLeftoversOfEarlierRuns() (remaining []finding.Unverified, destroyedCount int) {
	inThisAccount := p.leftoverObjectsInAccountsUsedByThisRun()
	for _, entry := range p.journal.Left {
		var id string
		var scheduled []finding.Unverified
		err := parallel.RunRecoveringPanic(func() error {
			leftover := p.loadLeftoverObject(entry)
			if leftover == nil {
				return errNoAccount
			}
			id = leftover.ObjectID()
			leftover.DestroyIfProvablyCreatedByProbe(inThisAccount[entry])
			scheduled = p.objectsScheduledForDeletion(leftover.ThrowawayResource)
			return leftover.WhyObjectMayStillExist()
		})
		remaining = append(remaining, scheduled...)
		switch {
		case err != nil:
			remaining = append(remaining, p.describeLeftoverObject(entry.Address, err, id, entry.Ownership.RandomSuffix, entry.FilePath()))
		case len(scheduled) == 0:
			destroyedCount++
		}
	}
	return remaining, destroyedCount
}

// objectsThatMayStillExist lists the objects of one throw-away resource that may still exist at the end of the run.
func (p *Probe) objectsThatMayStillExist(throwaway *sandbox.ThrowawayResource) []finding.Unverified {
	left := p.objectsScheduledForDeletion(throwaway)
	if err := parallel.RunRecoveringPanic(throwaway.WhyObjectMayStillExist); err != nil {
		left = append(left, p.describeLeftoverObject(throwaway.Address, err, throwaway.ObjectID(), throwaway.RandomNameSuffix(), throwaway.JournalFile()))
	}
	return left
}

// objectsScheduledForDeletion lists the objects of a throw-away resource that still exist although the provider's
// destroy succeeded, because the API deletes them only after a waiting period.
func (p *Probe) objectsScheduledForDeletion(throwaway *sandbox.ThrowawayResource) []finding.Unverified {
	var left []finding.Unverified
	for _, id := range throwaway.Scheduled {
		err := fmt.Errorf("it is only scheduled for deletion; the API removes it after the period in %s", throwaway.Tree.ArgumentThatSetsDeletionDelay().Name)
		left = append(left, p.describeLeftoverObject(throwaway.Address, err, id, throwaway.RandomNameSuffix(), ""))
	}
	return left
}

// describeLeftoverObject describes an object that may still exist, so that a person can find and delete it. The
// description shows the object's real name, including the random suffix that other reports hide. id, randomNameSuffix
// and journalFile may each be "".
func (p *Probe) describeLeftoverObject(address string, whyLeft error, id, randomNameSuffix, journalFile string) finding.Unverified {
	reason := phrase.ShortenToOneLine(p.options.Secrets.MaskSecretsInText(whyLeft.Error()), maxReason)
	if id != "" && !p.options.Secrets.AnySecretOrFragmentAppearsIn(id) {
		reason += fmt.Sprintf(" (id %q)", id)
	}
	if randomNameSuffix != "" && !strings.Contains(reason, randomNameSuffix) {
		reason += fmt.Sprintf(" (look for %q in its name)", randomNameSuffix)
	}
	if _, err := os.Stat(journalFile); err == nil {
		reason += "; the next probe looks at it again, unless you delete " + journalFile
	}
	return finding.Unverified{Address: address, Reason: reason}
}
