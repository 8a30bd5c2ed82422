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

// minUniqueID is the minimum length of an id that is assumed to be unique forever, because the API generated it at
// random. A shorter id may come from a counter, which restarts if the server is reinstalled. A short id that was saved
// earlier may therefore belong to a different object now.
const minUniqueID = 12

var (
	errSecretID     = errors.New("its id is sensitive, so it was not recorded")
	errNoProof      = errors.New("an older release recorded it under its configured name, so it may have existed before that probe; check it yourself")
	errOtherAccount = errors.New("an earlier probe made it with other credentials, and the current ones may belong to another account")
	errNotProvable  = errors.New("probe cannot prove that the object with this id is the one that an earlier probe made; check it yourself")

	// saysTaken matches the error messages with which an API rejects a name that is already in use.
	saysTaken = regexp.MustCompile(`(?i)already|exists|in use|duplicate|conflict|\b409\b`)
)

// LeftoverObject is a remote object that an earlier run of the probe command recorded on disk and did not destroy. The
// earlier run may have used another account, in which the same id means a different object. So nothing is changed or
// destroyed until there is evidence that the object found now is the one that the earlier run created.
type LeftoverObject struct {
	*ThrowawayResource
	// creating is the configuration of the object that the earlier run was in the middle of creating when it ended. It
	// is null if no creation was in progress.
	creating cty.Value
	// recorded holds the states that the earlier run saved on disk. Normally there is one, the state of the object that
	// was left behind.
	//
	// If the earlier run ended while it was recreating the resource, the new object had no state yet. recorded then
	// holds the states of the resource's previous objects, because the new object may have the same id as one of them.
	recorded []client.ResourceState
}

// LoadLeftoverObjectFromJournal decodes the journal entry that an earlier run saved for an object. The journal does not
// store sensitive arguments, so their values are taken from plannedConfig, which is the resource's current
// configuration and may be null.
func LoadLeftoverObjectFromJournal(
	entry *journal.CreatedObject,
	tree *argument.Tree,
	account *ProviderAccount,
	plannedConfig cty.Value,
	limits TimeLimits,
) *LeftoverObject {
	r := &LeftoverObject{ThrowawayResource: &ThrowawayResource{
		Address: entry.Address, Tree: tree, Account: account, entry: entry, limits: limits,
		object: client.ResourceState{Type: tree.Type, Value: compare.Absent}, CollectSecrets: func(_, _ cty.Value) {},
	}}
	content, err := entry.Load(tree.Schema)
	r.doubt = err
	r.creating = fillSensitiveArgumentsFromPlan(tree, content.Creating, plannedConfig)
	r.original = fillSensitiveArgumentsFromPlan(tree, content.Original, plannedConfig)
	for _, object := range content.Objects {
		object.Value = fillSensitiveArgumentsFromPlan(tree, object.Value, plannedConfig)
		r.recorded = append(r.recorded, object)
	}
	return r
}

// fillSensitiveArgumentsFromPlan fills an object's sensitive arguments, which the journal stores as null, from the
// planned configuration.
func fillSensitiveArgumentsFromPlan(tree *argument.Tree, object, planned cty.Value) cty.Value {
	return tree.RewriteAttributes(object, func(a *argument.Argument, value cty.Value) cty.Value {
		if now := a.FirstValueIn(planned); value.IsNull() && a.IsSecret() && now.IsWhollyKnown() {
			return now
		}
		return value
	})
}

// ObjectID returns the leftover object's id, so that a report can tell a person which object to delete. The result may
// be "".
func (r *LeftoverObject) ObjectID() string {
	if len(r.recorded) == 0 {
		return ""
	}
	return compare.IDAttribute(r.recorded[len(r.recorded)-1].Value)
}

// CanBeReadFromAPIByItsRandomizedName reports whether the provider can read the leftover object under the random name that
// the earlier run gave it. If so, the current run must be using the same account as the earlier run.
func (r *LeftoverObject) CanBeReadFromAPIByItsRandomizedName() bool {
	if r.doubt != nil || r.entry.Ownership.Basis != ownership.ByName {
		return false
	}
	return slices.ContainsFunc(r.recorded, func(object client.ResourceState) bool {
		if !r.readConfirmsObjectExists(object) {
			return false
		}
		return r.idContainsRandomNameSuffix(object.Value) || r.apiResponseContainsRandomNameSuffix(object)
	})
}

// apiResponseContainsRandomNameSuffix refreshes an object, and reports whether the result contains the random suffix
// that an earlier run added to the object's name. The suffix is first replaced in the prior state that the provider
// receives. So a suffix in the result must have come from the API, and cannot have been copied from the prior state.
func (r *LeftoverObject) apiResponseContainsRandomNameSuffix(object client.ResourceState) bool {
	id := compare.IDAttribute(object.Value)
	object.Value = withIDAttributeSetTo(r.stateWithRandomNameSuffixReplaced(object, ownership.NewRandomSuffix()).Value, id)
	read, err := r.refreshObject(context.Background(), object)
	return err == nil && r.anyAttributeContainsRandomNameSuffix(read.Value)
}

// DestroyIfProvablyCreatedByProbe destroys the object if there is evidence that the earlier run created it.
// wasCreatedInCurrentAccount says whether the earlier run is known to have used the same account as the current run.
// Call WhyObjectMayStillExist afterwards to learn whether anything remains.
func (r *LeftoverObject) DestroyIfProvablyCreatedByProbe(wasCreatedInCurrentAccount bool) {
	switch {
	case r.entry.Ownership.Basis == "":
		r.doubt = errNoProof
	case r.entry.Ownership.Basis == ownership.OnlyInState:
		r.doubt = r.entry.Delete()
	case r.doubt != nil:
	case !wasCreatedInCurrentAccount:
		r.doubt = errOtherAccount
	case !r.creating.IsNull():
		r.doubt = r.cleanUpInterruptedCreation()
	case len(r.recorded) == 0 || r.lacksID(r.recorded[0].Value):
		r.doubt = errors.Join(errSecretID, r.entry.Delete())
	default:
		r.doubt = r.destroyObjectRecordedByEarlierRun(r.recorded[0])
	}
}

func (r *LeftoverObject) lacksID(object cty.Value) bool {
	return r.Tree.Schema.Field("id") != nil && object.GetAttr("id").IsNull()
}

func (r *LeftoverObject) destroyObjectRecordedByEarlierRun(object client.ResourceState) error {
	// Refresh the object before destroying it, because the saved state may be out of date. The earlier run may have
	// been killed after updating the object but before saving the new state.
	read, err := r.refreshObject(context.Background(), object)
	isFound := err == nil && !read.Value.IsNull()
	if !r.idCannotBelongToAnotherObject(object) {
		if err == nil && !isFound {
			return r.entry.Delete()
		}
		return errNotProvable
	}
	r.object = object
	if isFound {
		r.object = read
	}
	_ = r.Destroy() // If the destroy fails, WhyObjectMayStillExist returns the error later.
	return nil
}

// idCannotBelongToAnotherObject reports whether the saved id is certain to identify the object that the earlier run
// created, and not an object that somebody else has created since.
func (r *LeftoverObject) idCannotBelongToAnotherObject(object client.ResourceState) bool {
	proof := r.entry.Ownership
	switch {
	case r.idContainsRandomNameSuffix(object.Value):
		return true
	case proof.Basis == ownership.ByAbsence:
		// An earlier run of the probe command created this object under its real name, without a random suffix. The
		// object with that id may by now be one that the user created, so the id proves nothing.
		return false
	case len(compare.IDAttribute(object.Value)) >= minUniqueID:
		return true
	default:
		return proof.RandomSuffix != "" && r.apiResponseContainsRandomNameSuffix(object)
	}
}

// cleanUpInterruptedCreation handles an earlier run that ended while it was creating an object. It looks for the object
// and destroys it, and returns an error if the object may still exist.
func (r *LeftoverObject) cleanUpInterruptedCreation() error {
	if r.entry.Ownership.Basis == ownership.ByAbsence || !r.anyAttributeContainsRandomNameSuffix(r.creating) {
		return errors.Join(errMayRemain, r.entry.Delete())
	}
	gone, err := r.destroyObjectsLeftByFailedCreate(r.creating, r.recorded)
	if err != nil {
		// An object was found, but destroying it failed. Return nil, because that error has been stored, and the caller
		// gets it from the WhyObjectMayStillExist method.
		return nil
	}
	if gone {
		return r.entry.Delete()
	}
	if r.findObjectUsingNameAsID(r.creating) {
		_ = r.Destroy() // If the destroy fails, WhyObjectMayStillExist returns the error later.
		return nil
	}
	// The object that an interrupted run was creating could not be found. As a last resort, create it again with the
	// same configuration, and then destroy the result. If the API derives the id from the name, both objects have the
	// same id, so the destroy removes the lost object too. First restore the list of the resource's previous objects,
	// which is needed for cleaning up if this creation fails as well.
	r.earlier = r.recorded
	_, refusal := r.applyRetryingIfNameTaken(context.Background(), r.creating, true, false)
	isTaken := errors.As(refusal, new(*client.DiagnosticsError)) && saysTaken.MatchString(refusal.Error())
	made := r.object
	if r.Destroy() != nil {
		return nil
	}
	sameObject := !made.Value.IsNull() && r.configWouldGiveSameIDAsEarlierObject(r.creating, []client.ResourceState{made})
	neverMade := errors.As(refusal, new(*client.DiagnosticsError)) && len(r.recorded) > 0 && !isTaken
	if sameObject || neverMade {
		return r.entry.Delete()
	}
	return errors.Join(errMayRemain, r.entry.Delete())
}
