package probe

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/trial"
	"github.com/tfwitness/tfwitness/internal/probe/writeup"
)

// Findings and bug reports show the names that the user wrote, and not the random names of the throw-away objects.
// This file puts the written names back. That happens before redaction, since a written name may be a secret.

// resourceWithOriginalNames returns a clone of a resource and its dependencies, in which the user's names replace
// the random ones. done caches the clones, so that a shared dependency is cloned once.
func (p *Probe) resourceWithOriginalNames(r *writeup.ProbedResource, done map[*writeup.ProbedResource]*writeup.ProbedResource) *writeup.ProbedResource {
	if done[r] != nil {
		return done[r]
	}
	restored := *r
	done[r] = &restored
	restored.Config = r.Config.WithValue(p.names.RestoreOriginalNamesInValue(r.Config.Value))
	restored.Object = p.names.RestoreOriginalNamesInValue(r.Object)
	restored.Needs = nil
	for _, need := range r.Needs {
		restored.Needs = append(restored.Needs, p.resourceWithOriginalNames(need, done))
	}
	return &restored
}

// faultWithOriginalNames returns a clone of a fault in which the user's names replace the random names of the
// throw-away objects.
func (p *Probe) faultWithOriginalNames(found *trial.ConfirmedFault) *trial.ConfirmedFault {
	restored := *found
	restored.Written = p.names.RestoreOriginalNamesInValue(found.Written)
	restored.Stored = p.names.RestoreOriginalNamesInValue(found.Stored)
	restored.Path = slices.Clone(found.Path)
	for i, step := range found.Path {
		if index, ok := step.(cty.IndexStep); ok {
			restored.Path[i] = cty.IndexStep{Key: p.names.RestoreOriginalNamesInValue(index.Key)}
		}
	}
	restored.Triggers = slices.Clone(found.Triggers)
	for i, trigger := range found.Triggers {
		restored.Triggers[i].Only = p.names.RestoreOriginalNamesInValue(trigger.Only)
	}
	restored.Configs = nil
	for _, config := range found.Configs {
		restored.Configs = append(restored.Configs, p.names.RestoreOriginalNamesInValue(config))
	}
	return &restored
}
