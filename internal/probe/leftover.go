package probe

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/journal"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// accountOfEntry returns the provider configuration that writes where an object was made, or nil.
func (p *Probe) accountOfEntry(entry *journal.Entry) *account {
	var found *account
	for _, a := range p.accounts {
		if !entry.IsIn(a.Provider.Source, a.Identity) || !a.config.IsWhollyKnown() || p.schema(entry.Provider, protocol.Managed, entry.Type) == nil {
			continue
		}
		// Two configurations may differ only in their credentials.
		if found == nil || slices.ContainsFunc(p.resources, func(r *resource) bool { return r.Address == entry.Address && r.account == a.Account }) {
			found = a
		}
	}
	return found
}

// resume removes what earlier runs left. It returns what remains, and how many entries it settled.
func (p *Probe) resume() (left []finding.Unverified, removed int) {
	for _, entry := range p.journal.Left {
		before := len(left)
		err := parallel.Guard(func() error {
			a := p.accountOfEntry(entry)
			if a == nil {
				return errors.New("an earlier probe made it through a provider configuration that this run does not have")
			}
			planned := compare.Absent
			if i := slices.IndexFunc(p.resources, func(r *resource) bool { return r.Address == entry.Address }); i >= 0 {
				planned = p.resources[i].planned
			}
			tree := argument.NewTree(entry.Type, p.schema(entry.Provider, protocol.Managed, entry.Type))
			left = p.appendLeftover(left, sandbox.Resume(entry, tree, a.Account, planned, p.options.Limits))
			return nil
		})
		if err != nil {
			left = append(left, finding.Unverified{Address: entry.Address, Reason: p.reason(err) + keptIn(entry.File())})
		}
		if len(left) == before {
			removed++
		}
	}
	return left, removed
}

func (p *Probe) appendLeftover(left []finding.Unverified, c *sandbox.Copy) []finding.Unverified {
	err := parallel.Guard(c.Leftover)
	if err == nil {
		return left
	}
	reason := p.reason(err)
	if id := c.Identifier(); id != "" && !p.options.Secrets.Holds(id) {
		reason += fmt.Sprintf(" (id %q)", id)
	}
	return append(left, finding.Unverified{Address: c.Address, Reason: reason + keptIn(c.Record())})
}

func keptIn(file string) string {
	if _, err := os.Stat(file); err != nil {
		return ""
	}
	return "; the next probe tries again, unless you delete " + file
}
