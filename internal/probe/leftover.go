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

// accountOfJournalEntry returns the provider configuration that points at the server or account where an earlier
// run created the entry's object. It returns nil if this run has no such configuration.
func (p *Probe) accountOfJournalEntry(entry *journal.Entry) *account {
	var found *account
	for _, a := range p.accounts {
		if !entry.HasSameTarget(a.Provider.Source, a.Identity) || !a.config.IsWhollyKnown() || p.schema(entry.Provider, protocol.Managed, entry.Type) == nil {
			continue
		}
		// Several provider configurations may point at the same server. Prefer the one whose credentials created
		// the object.
		if entry.HasLogin(a.Identity) {
			return a
		}
		if found == nil || slices.ContainsFunc(p.resources, func(r *resource) bool { return r.Address == entry.Address && r.account == a.Account }) {
			found = a
		}
	}
	return found
}

// loadLeftover returns the object that an earlier run recorded in a journal entry. It returns nil if no provider
// configuration of this run points at that object's server or account.
func (p *Probe) loadLeftover(entry *journal.Entry) *sandbox.LeftoverObject {
	a := p.accountOfJournalEntry(entry)
	if a == nil {
		return nil
	}
	planned := compare.Absent
	if i := slices.IndexFunc(p.resources, func(r *resource) bool { return r.Address == entry.Address }); i >= 0 {
		planned = p.resources[i].planned
	}
	tree := argument.NewTree(entry.Type, p.schema(entry.Provider, protocol.Managed, entry.Type))
	return sandbox.LoadLeftover(entry, tree, a.Account, planned, p.options.Limits)
}

// entriesInThisAccount returns the journal entries of earlier runs whose objects are known to be in an account
// that this run uses. That is known if the credentials are the same, or if a read finds an object that the same
// run created through the same provider configuration.
func (p *Probe) entriesInThisAccount() map[*journal.Entry]bool {
	known := map[*journal.Entry]bool{}
	for _, entry := range p.journal.Left {
		_ = parallel.Guard(func() error { // After a panic, the entry just counts as not known to be in this account.
			leftover := p.loadLeftover(entry)
			if leftover == nil || known[entry] {
				return nil
			}
			if !entry.HasLogin(leftover.Account.Identity) && !leftover.IsFound() {
				return nil
			}
			for _, other := range p.journal.Left {
				if other.SharesLoginWith(entry) && p.accountOfJournalEntry(other) == p.accountOfJournalEntry(entry) {
					known[other] = true
				}
			}
			return nil
		})
	}
	return known
}

// removeEarlierLeftovers destroys the objects that earlier runs left behind. It returns the objects that may still
// exist, and the number that are now gone.
func (p *Probe) removeEarlierLeftovers() (left []finding.Unverified, removed int) {
	inThisAccount := p.entriesInThisAccount()
	for _, entry := range p.journal.Left {
		var id string
		var scheduled []finding.Unverified
		err := parallel.Guard(func() error {
			leftover := p.loadLeftover(entry)
			if leftover == nil {
				return errNoAccount
			}
			id = leftover.Identifier()
			leftover.Remove(inThisAccount[entry])
			scheduled = p.pendingDeletionsOf(leftover.Copy)
			return leftover.Leftover()
		})
		left = append(left, scheduled...)
		switch {
		case err != nil:
			left = append(left, p.describeLeftover(entry.Address, err, id, entry.Ownership.RandomSuffix, entry.File()))
		case len(scheduled) == 0:
			removed++
		}
	}
	return left, removed
}

// leftoversOf lists the objects of one throw-away resource that may still exist at the end of the run.
func (p *Probe) leftoversOf(c *sandbox.Copy) []finding.Unverified {
	left := p.pendingDeletionsOf(c)
	if err := parallel.Guard(c.Leftover); err != nil {
		left = append(left, p.describeLeftover(c.Address, err, c.Identifier(), c.RandomSuffix(), c.JournalFile()))
	}
	return left
}

// pendingDeletionsOf lists the objects of a throw-away resource that the API still keeps after their destroy.
func (p *Probe) pendingDeletionsOf(c *sandbox.Copy) []finding.Unverified {
	var left []finding.Unverified
	for _, id := range c.Scheduled {
		err := fmt.Errorf("it is only scheduled for deletion; the API removes it after the period in %s", c.Tree.WaitingPeriod().Name)
		left = append(left, p.describeLeftover(c.Address, err, id, c.RandomSuffix(), ""))
	}
	return left
}

// describeLeftover describes an object that may still exist, so that a person can find and delete it. Unlike a
// finding, it gives the object's real name with the random suffix. id, suffix and journalFile may each be "".
func (p *Probe) describeLeftover(address string, err error, id, suffix, journalFile string) finding.Unverified {
	reason := phrase.ShortLine(p.options.Secrets.Scrub(err.Error()), maxReason)
	if id != "" && !p.options.Secrets.Holds(id) {
		reason += fmt.Sprintf(" (id %q)", id)
	}
	if suffix != "" && !strings.Contains(reason, suffix) {
		reason += fmt.Sprintf(" (look for %q in its name)", suffix)
	}
	if _, err := os.Stat(journalFile); err == nil {
		reason += "; the next probe looks at it again, unless you delete " + journalFile
	}
	return finding.Unverified{Address: address, Reason: reason}
}
