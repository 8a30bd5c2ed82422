package tap

import "github.com/tfwitness/tfwitness/internal/traffic/relay"

// Relay is relay.Relay.
type Relay = relay.Relay

// RelayOptions is relay.Options.
type RelayOptions = relay.Options

// StartRelay is relay.Start.
func StartRelay(options RelayOptions) (*Relay, error) { return relay.Start(options) }
