package probe

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
)

// ObjectsToCreateAndDestroy lists the remote objects that the probe command is about to create and destroy through one
// provider configuration. The list is shown to the user for approval.
type ObjectsToCreateAndDestroy struct {
	// Name is the provider configuration's address, such as "aws.west". BlockPosition is the file and line of the
	// provider block, or "" if there is no such block.
	Name, BlockPosition string
	Source, Version     string
	// Settings holds the provider arguments and environment variables that select the server or account to write to,
	// each formatted like `host = "db"`.
	Settings []string
	// Target is a hash that is equal for two provider configurations which write to one server with the same credentials.
	Target [sha256.Size]byte
	// Probed holds the remote objects that will be created in order to test their arguments. Needed holds the objects
	// that will be created only because a tested object depends on them. Left holds the objects that an earlier run of
	// the probe command failed to destroy.
	Probed, Needed, Left []RemoteObjectSummary
	// HasCopyInCopy is true if the probe command will create one temporary object inside another, such as a schema
	// inside a temporary database. The user is told about this case because the inner object may be created under its
	// real name, if the API rejects a name with a random suffix.
	HasCopyInCopy bool
}

// RemoteObjectSummary describes a remote object that a probe may create or destroy.
type RemoteObjectSummary struct {
	Address string
	// Description tells a person how to recognize the object, as in `name = "orders-db-tfwkqzhmrx"`. It holds
	// no secret.
	Description string
}

// ListObjectsToCreateAndDestroy lists the objects that Probe.Run may create and destroy, grouped by provider
// configuration, so that the user can approve them first.
func (p *Probe) ListObjectsToCreateAndDestroy() []ObjectsToCreateAndDestroy {
	var intents []ObjectsToCreateAndDestroy
	for _, a := range p.accounts {
		intent := ObjectsToCreateAndDestroy{Name: cmp.Or(a.Name, a.Provider.Type()), Source: a.Provider.Source, Version: a.Provider.Version}
		intent.Target = sha256.Sum256([]byte(strings.Join([]string{a.Provider.Source, a.Identity.Place, a.Identity.Login}, "\n")))
		for _, s := range a.target {
			intent.Settings = append(intent.Settings, fmt.Sprintf("%s = %s", s.name, p.formatValueForTerminal(cty.StringVal(s.value))))
		}
		for _, r := range p.resources {
			if r.account != a.ProviderAccount {
				continue
			}
			if block := r.Instance.Provider.Block; block != nil && intent.BlockPosition == "" {
				intent.BlockPosition = fmt.Sprintf("%s line %d", block.DeclRange.Filename, block.DeclRange.Start.Line)
			}
			if r.copy == nil {
				continue
			}
			// This call cannot fail. The same check already ran when the probe command chose which resources to create,
			// and only the resources that passed it were chosen.
			proof, _ := r.draft.ProveObjectWouldBelongToThisRun()
			intent.HasCopyInCopy = intent.HasCopyInCopy || proof.Inside
			object := RemoteObjectSummary{Address: r.Address, Description: p.describeNamesOfThrowawayObject(r, proof) + p.describePreexistingParentObjects(r)}
			if r.probed {
				intent.Probed = append(intent.Probed, object)
			} else {
				intent.Needed = append(intent.Needed, object)
			}
		}
		for _, entry := range p.journal.Left {
			// List an object that an earlier run left behind only if this run will try to destroy it. That requires a
			// matching provider configuration, and saved evidence (Ownership.Basis) that the probe command created the
			// object. Older releases of tfwitness did not save such evidence.
			if p.providerAccountOfLeftoverObject(entry) == a && entry.Ownership.Basis != "" {
				intent.Left = append(intent.Left, RemoteObjectSummary{Address: entry.Address, Description: describeObjectByRandomNameSuffix(entry.Ownership.RandomSuffix)})
			}
		}
		if len(intent.Probed)+len(intent.Needed)+len(intent.Left) > 0 {
			intents = append(intents, intent)
		}
	}
	return intents
}

// describePreexistingParentObjects returns a phrase that names the existing objects inside which a throw-away resource
// will be created, such as `, in the existing database "main"`. It returns "" if there are none.
func (p *Probe) describePreexistingParentObjects(r *resource) string {
	described := ""
	for _, place := range r.draft.ArgumentsNamingPreexistingParentObject() {
		described += fmt.Sprintf(", in the existing %s %s", place.Field.Name, p.formatValueForTerminal(place.FirstValueIn(r.draft.Config)))
	}
	return described
}

func (p *Probe) formatValueForTerminal(value cty.Value) string {
	return redact.ValueDisplayPolicy{Secrets: p.options.Secrets}.ForTerminalOutput().FormatValueForDisplay(value, redact.Outside, "element").Text
}

// describeNamesOfThrowawayObject returns text for the approval prompt that lists the random names which the temporary
// copy of a resource will get. If the resource has no name, the text says instead why creating the copy cannot
// overwrite an existing object, as in "with a new id that the API chooses".
func (p *Probe) describeNamesOfThrowawayObject(r *resource, proof ownership.EvidenceOfOwnership) string {
	var names []string
	for _, rename := range r.draft.Renamed {
		if p.options.Secrets.AnySecretOrFragmentAppearsIn(rename.From) || p.options.Secrets.AnySecretOrFragmentAppearsIn(rename.To) {
			return describeObjectByRandomNameSuffix(proof.RandomSuffix) + ", the rest of which may be secret"
		}
		names = append(names, fmt.Sprintf("%s = %q", rename.Argument, rename.To))
	}
	switch {
	case len(names) > 0:
		return strings.Join(names, ", ")
	case proof.Basis == ownership.ByName:
		return "with a new name that is not known yet"
	case proof.Basis == ownership.ByParent:
		var parents []string
		for _, need := range r.needs {
			parents = append(parents, need.Address)
		}
		return "inside or attached to the object created for " + strings.Join(parents, ", ")
	case proof.Basis == ownership.ByNewID:
		return "with a new id that the API chooses"
	case proof.Basis == ownership.ByAbsence:
		return "only if a read shows that it does not exist"
	default:
		return "only in memory, as its provider has no API"
	}
}

func describeObjectByRandomNameSuffix(suffix string) string {
	if suffix == "" {
		return "by its recorded id"
	}
	return fmt.Sprintf("with %q in its name", suffix)
}
