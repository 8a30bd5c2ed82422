package sandbox

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/journal"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// minUniqueID is the length from which an id that an API chose is taken to be random. A shorter one
// may be a counter, which gives the same id to another object once the server is set up anew.
const minUniqueID = 12

var (
	errSecretID     = errors.New("its id is sensitive, so it was not recorded")
	errNoProof      = errors.New("an older release recorded it under its configured name, so it may have existed before that probe; check it yourself")
	errOtherAccount = errors.New("an earlier probe made it with other credentials, and the current ones may belong to another account")
	errNotProvable  = errors.New("probe cannot prove that the object with this id is the one that an earlier probe made; check it yourself")

	// saysTaken matches the refusal of a name that is in use.
	saysTaken = regexp.MustCompile(`(?i)already|exists|in use|duplicate|conflict|\b409\b`)
)

// LeftoverObject is an object that an earlier run recorded in the journal and did not destroy. That run may have
// used another account, so nothing is written until the object is shown to be the one that it created.
type LeftoverObject struct {
	*ThrowawayResource
	// creating is the configuration of a creation that had not finished when the earlier run ended, or null.
	creating cty.Value
	// recorded holds the leftover object. If a creation had not finished, it holds the resource's earlier,
	// destroyed objects instead.
	recorded []client.ResourceState
}

// LoadLeftover decodes a journal entry of an earlier run. planned is the resource's current configuration, or
// null. It supplies the sensitive arguments, which the journal does not store.
func LoadLeftover(entry *journal.Entry, tree *argument.Tree, account *ProviderAccount, planned cty.Value, limits TimeLimits) *LeftoverObject {
	r := &LeftoverObject{ThrowawayResource: &ThrowawayResource{
		Address: entry.Address, Tree: tree, Account: account, entry: entry, limits: limits,
		object: client.ResourceState{Type: tree.Type, Value: compare.Absent}, CollectSecrets: func(_, _ cty.Value) {},
	}}
	content, err := entry.Load(tree.Schema)
	r.doubt = err
	r.creating = fillSensitiveArgumentsFromPlan(tree, content.Creating, planned)
	r.original = fillSensitiveArgumentsFromPlan(tree, content.Original, planned)
	for _, object := range content.Objects {
		object.Value = fillSensitiveArgumentsFromPlan(tree, object.Value, planned)
		r.recorded = append(r.recorded, object)
	}
	return r
}

// fillSensitiveArgumentsFromPlan fills an object's sensitive arguments, which the journal stores as null, from the planned
// configuration.
func fillSensitiveArgumentsFromPlan(tree *argument.Tree, object, planned cty.Value) cty.Value {
	return tree.RewriteAttributes(object, func(a *argument.Argument, value cty.Value) cty.Value {
		if now := a.FirstValueIn(planned); value.IsNull() && a.IsSecret() && now.IsWhollyKnown() {
			return now
		}
		return value
	})
}

// ObjectID returns the recorded object's id, for a person to look for. It may be "".
func (r *LeftoverObject) ObjectID() string {
	if len(r.recorded) == 0 {
		return ""
	}
	return compare.ID(r.recorded[len(r.recorded)-1].Value)
}

// IsFoundUnderRandomName reports whether a read finds the object under its random name. That proves that this run uses
// the same account as the earlier run.
func (r *LeftoverObject) IsFoundUnderRandomName() bool {
	if r.doubt != nil || r.entry.Ownership.Basis != ownership.ByName {
		return false
	}
	return slices.ContainsFunc(r.recorded, func(object client.ResourceState) bool {
		if !r.isShownToExist(object) {
			return false
		}
		return r.idContainsRandomSuffix(object.Value) || r.apiDataContainsRandomSuffix(object)
	})
}

// apiDataContainsRandomSuffix reports whether the API's own data for an object contains the random name suffix. A provider
// may just echo the state, so the suffix is removed from the state before the read.
func (r *LeftoverObject) apiDataContainsRandomSuffix(object client.ResourceState) bool {
	id := compare.ID(object.Value)
	object.Value = withID(r.withOtherRandomSuffix(object, ownership.NewRandomSuffix()).Value, id)
	read, err := r.refreshObject(context.Background(), object)
	return err == nil && r.containsRandomSuffix(read.Value)
}

// DestroyIfProvablyOurs destroys the object if the earlier run provably created it. sameAccount says whether that run
// is known to have used this account. Call WhyObjectMayStillExist afterwards to learn whether anything remains.
func (r *LeftoverObject) DestroyIfProvablyOurs(sameAccount bool) {
	switch {
	case r.entry.Ownership.Basis == "":
		r.doubt = errNoProof
	case r.entry.Ownership.Basis == ownership.OnlyInState:
		r.doubt = r.entry.Delete()
	case r.doubt != nil:
	case !sameAccount:
		r.doubt = errOtherAccount
	case !r.creating.IsNull():
		r.doubt = r.cleanUpInterruptedCreation()
	case len(r.recorded) == 0 || r.lacksID(r.recorded[0].Value):
		r.doubt = errors.Join(errSecretID, r.entry.Delete())
	default:
		r.doubt = r.destroyJournaledObject(r.recorded[0])
	}
}

func (r *LeftoverObject) lacksID(object cty.Value) bool {
	return r.Tree.Schema.Field("id") != nil && object.GetAttr("id").IsNull()
}

func (r *LeftoverObject) destroyJournaledObject(object client.ResourceState) error {
	// Read the object first. The earlier run may have been killed after an update but before recording it.
	read, err := r.refreshObject(context.Background(), object)
	isFound := err == nil && !read.Value.IsNull()
	if !r.idStillLeadsToOurObject(object) {
		if err == nil && !isFound {
			return r.entry.Delete()
		}
		return errNotProvable
	}
	r.object = object
	if isFound {
		r.object = read
	}
	_ = r.Destroy() // Leftover reports a failure.
	return nil
}

// idStillLeadsToOurObject reports whether the recorded id can only lead to the object that the earlier run created.
func (r *LeftoverObject) idStillLeadsToOurObject(object client.ResourceState) bool {
	proof := r.entry.Ownership
	switch {
	case r.idContainsRandomSuffix(object.Value):
		return true
	case proof.Basis == ownership.ByAbsence:
		// The object has an ordinary name, so somebody may have created a real one under that name since.
		return false
	case len(compare.ID(object.Value)) >= minUniqueID:
		return true
	default:
		return proof.RandomSuffix != "" && r.apiDataContainsRandomSuffix(object)
	}
}

// cleanUpInterruptedCreation finds and destroys the object of a creation that the earlier run did not see finish.
// It returns an error if an object may remain.
func (r *LeftoverObject) cleanUpInterruptedCreation() error {
	if r.entry.Ownership.Basis == ownership.ByAbsence || !r.containsRandomSuffix(r.creating) {
		return errors.Join(errMayRemain, r.entry.Delete())
	}
	gone, err := r.destroyObjectsWithPreviouslyUsedIDs(r.creating, r.recorded)
	if err != nil {
		return nil // The destroy failed, and WhyObjectMayStillExist reports that.
	}
	if gone {
		return r.entry.Delete()
	}
	if r.findObjectUsingNameAsID(r.creating) {
		_ = r.Destroy() // Leftover reports a failure.
		return nil
	}
	// As a last resort, create the object again and destroy it. If the name decides the id, that reaches the same
	// object.
	r.earlier = r.recorded
	_, refusal := r.applyRetryingIfNameTaken(context.Background(), r.creating, true, false)
	isTaken := errors.As(refusal, new(*client.DiagnosticsError)) && saysTaken.MatchString(refusal.Error())
	made := r.object
	if r.Destroy() != nil {
		return nil
	}
	sameObject := !made.Value.IsNull() && r.wouldGetIDOfEarlierObject(r.creating, []client.ResourceState{made})
	neverMade := errors.As(refusal, new(*client.DiagnosticsError)) && len(r.recorded) > 0 && !isTaken
	if sameObject || neverMade {
		return r.entry.Delete()
	}
	return errors.Join(errMayRemain, r.entry.Delete())
}
