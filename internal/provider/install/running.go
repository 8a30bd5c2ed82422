package install

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/tfwitness/tfwitness/internal/protocol"
)

// RunningProviderAddress says how to reach a provider that the user started.
type RunningProviderAddress struct {
	// Network is "unix" or "tcp".
	Network, Address string
	Protocol         protocol.Version
}

// ParseRunningProvider reads one entry of TF_REATTACH_PROVIDERS. It returns false for an entry that tfwitness cannot stand
// in for without changing what Terraform does.
func ParseRunningProvider(source string, entry json.RawMessage) (LockedProvider, bool) {
	var parsed struct {
		Protocol        string
		ProtocolVersion protocol.Version
		Pid             int
		// Test tells Terraform to leave the provider running. Without it, Terraform ends the process after the first use.
		Test bool
		Addr struct{ Network, String string }
	}
	err := json.Unmarshal(entry, &parsed)
	running := RunningProviderAddress{Network: parsed.Addr.Network, Address: parsed.Addr.String, Protocol: cmp.Or(parsed.ProtocolVersion, protocol.V5)}
	isKnownProtocol := parsed.Protocol == "grpc" && (running.Protocol == protocol.V5 || running.Protocol == protocol.V6)
	isKnownNetwork := running.Network == "unix" || running.Network == "tcp"
	// The version is made up from the process id, so that what tfwitness remembers of one build is not held against the next.
	provider := LockedProvider{Source: source, Version: fmt.Sprintf("process-%d", parsed.Pid), Running: running}
	return provider, err == nil && parsed.Test && isKnownProtocol && isKnownNetwork && running.Address != ""
}
