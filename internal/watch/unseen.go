package watch

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
)

// unseen lists what went unverified, beyond single resources.
func (r *run) unseen(e *evidence, warningsOverflowed bool) []finding.Unverified {
	// The engine may have started, and even finished, before the checksums were known.
	if e.succeeded {
		if _, err := r.checksums.wait(r.signals.Interrupted); err != nil {
			return []finding.Unverified{{Address: wholeRun, Reason: err.Error()}}
		}
	}
	if r.Invocation.Command == "validate" {
		return nil
	}
	entries := slices.Clone(r.leftAlone)
	add := func(wanted bool, address, reason string) {
		if wanted {
			entries = append(entries, finding.Unverified{Address: address, Reason: reason})
		}
	}
	connected, refused := r.gate.Outcome()
	configured := slices.ContainsFunc(e.calls, func(call *record.Call) bool { return call.RPC == protocol.Configure })
	switch {
	case !configured && r.usesRemoteBackend():
		add(true, wholeRun, "it ran remotely, where providers cannot be watched; `tfwitness explain` can read its log")
	case !connected && e.succeeded && len(r.providers) > 0 && r.needsProviders():
		reason := "the engine did not use our providers; `tfwitness explain` can read its log"
		if err := tooOld(r.signals.Interrupted, r.Engine); err != nil {
			reason = err.Error()
		}
		add(true, wholeRun, reason)
	}
	add(refused, "a nested engine", "it was refused our providers; have it found through PATH, or unset TF_REATTACH_PROVIDERS for it")

	applied := len(e.changes.Applied) > 0
	add(applied && r.Settings.Verify == settings.VerifyOff, count(len(e.changes.Applied), "changed resource"), "--verify is off")
	add(applied && r.Settings.Verify == settings.VerifyAll && r.Invocation.SavedPlan() != "", "untouched resources", "the apply of a saved plan does not show them to their providers")
	add(warningsOverflowed, "further API warnings", "there were too many to keep")
	if err := r.blind.Load(); err != nil {
		add(true, "part of "+wholeRun, (*err).Error())
	}
	return entries
}

// usesRemoteBackend reads what init recorded of the backend.
func (r *run) usesRemoteBackend() bool {
	var recorded struct{ Backend struct{ Type string } }
	text, _ := os.ReadFile(filepath.Join(r.Invocation.DataDir, "terraform.tfstate"))
	return json.Unmarshal(text, &recorded) == nil && (recorded.Backend.Type == "remote" || recorded.Backend.Type == "cloud")
}
