package probe

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/trial"
	"github.com/tfwitness/tfwitness/internal/probe/writeup"
)

// The probe command gives its temporary objects random names, but findings and bug reports must show the names that the
// user wrote. This file puts the user's names back. That must happen before secrets are redacted, because a name that
// the user wrote may itself be a secret.

// resourceWithRandomNameSuffixesRemoved returns a clone of a resource and its dependencies, in which the user's names
// replace the random ones. cloneCache holds the clones made so far, so that a shared dependency is cloned only once.
func (p *Probe) resourceWithRandomNameSuffixesRemoved(r *writeup.ProbedResource, cloneCache map[*writeup.ProbedResource]*writeup.ProbedResource) *writeup.ProbedResource {
	if cloneCache[r] != nil {
		return cloneCache[r]
	}
	restored := *r
	cloneCache[r] = &restored
	restored.Config = r.Config.ReplaceValueKeepingMarks(p.names.RestoreOriginalNamesInValue(r.Config.Value))
	restored.Object = p.names.RestoreOriginalNamesInValue(r.Object)
	restored.Needs = nil
	for _, need := range r.Needs {
		restored.Needs = append(restored.Needs, p.resourceWithRandomNameSuffixesRemoved(need, cloneCache))
	}
	return &restored
}

// faultWithRandomNameSuffixesRemoved returns a clone of a fault in which the user's names replace the random names of the
// throw-away objects.
func (p *Probe) faultWithRandomNameSuffixesRemoved(fault *trial.ConfirmedFault) *trial.ConfirmedFault {
	restored := *fault
	restored.Written = p.names.RestoreOriginalNamesInValue(fault.Written)
	restored.Stored = p.names.RestoreOriginalNamesInValue(fault.Stored)
	restored.Path = slices.Clone(fault.Path)
	for i, step := range fault.Path {
		if index, ok := step.(cty.IndexStep); ok {
			restored.Path[i] = cty.IndexStep{Key: p.names.RestoreOriginalNamesInValue(index.Key)}
		}
	}
	restored.Triggers = slices.Clone(fault.Triggers)
	for i, trigger := range fault.Triggers {
		restored.Triggers[i].Only = p.names.RestoreOriginalNamesInValue(trigger.Only)
	}
	restored.Configs = nil
	for _, config := range fault.Configs {
		restored.Configs = append(restored.Configs, p.names.RestoreOriginalNamesInValue(config))
	}
	return &restored
}
