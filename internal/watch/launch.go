package watch

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/traffic/wire"
)

// reattachEntry is one provider in the engine's reattach variable.
type reattachEntry struct {
	Protocol        string
	ProtocolVersion protocol.Version
	// Pid is polled by the engine, which gives up on the provider when it is gone.
	Pid int
	// Test keeps the engine from killing Pid when it is done with the provider.
	Test bool
	Addr struct{ Network, String string }
}

// prepare gets everything ready for the engine. After an error, the engine must run bare.
func (r *run) prepare() (err error) {
	if r.survey, err = takeSurvey(r.signals.Interrupted, r.Engine, r.Invocation); err != nil {
		return err
	}
	if r.Settings.Wire != settings.WireOff && r.Invocation.Command != "validate" {
		r.wire = wire.NewRecorder(r.Profiles, &r.secrets)
	}
	for i := range r.locked {
		r.providers = append(r.providers, r.newServed(i))
	}
	if !r.mayOverlapChecksums() {
		if _, err := r.checksums.wait(r.signals.Interrupted); err != nil {
			return err
		}
	}
	if err := errors.Join(parallel.Each(2*runtime.GOMAXPROCS(0), r.providers, (*served).open)...); err != nil {
		return errors.New(r.secrets.Scrub(err.Error()))
	}
	reattach, err := r.reattachValue()
	if err != nil {
		return err
	}
	r.env = append(os.Environ(), engine.ReattachVariable+"="+reattach)
	if r.Invocation.Command == "apply" && len(r.localCommands()) > 0 {
		shims, err := r.Engine.WriteShims(r.Invocation.DataDir)
		if err != nil {
			return fmt.Errorf("provisioners cannot be shielded from our providers: %w", err)
		}
		r.shims, r.env = &shims, append(r.env, shims.Env())
	}
	return nil
}

func (r *run) reattachValue() (string, error) {
	entries := map[string]json.RawMessage{}
	maps.Copy(entries, r.theirs)
	for _, s := range r.providers {
		entry := reattachEntry{Protocol: "grpc", ProtocolVersion: s.version, Pid: os.Getpid(), Test: true}
		entry.Addr.Network, entry.Addr.String = s.address.Network(), s.address.String()
		encoded, err := json.Marshal(entry)
		if err != nil {
			return "", err
		}
		entries[s.observed.Source] = encoded
	}
	encoded, err := json.Marshal(entries)
	return string(encoded), err
}

// usesType reports whether the configuration has a resource or a data source of one of the types.
func (s *survey) usesType(types []string) bool {
	for module := range s.tree.Root.All() {
		for _, resource := range module.Resources {
			if slices.Contains(types, resource.Type) {
				return true
			}
		}
	}
	return false
}
