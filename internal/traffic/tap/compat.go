package tap

import (
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// SwitchOn is ChooseSwitches for a caller that has not the configuration at hand.
func (u *UserLog) SwitchOn(p profile.Provider, trace bool) Switches {
	if trace {
		p.LogLevel = profile.LogTrace
	}
	empty := &config.Module{Requirements: map[string]*config.Requirement{"": {}}, Providers: []*config.ProviderBlock{{Body: hcl.EmptyBody()}}}
	return ChooseSwitches(Launch{Profile: p, Env: u.env, Dir: ".", Tree: &config.Tree{Root: empty}, Watch: true})
}

// Quiet returns nothing: ChooseSwitches decides on TF_LOG_SDK.
func (u *UserLog) Quiet() []string { return nil }

// Tap is NewTap for a caller that has not the provider's address at hand.
func (u *UserLog) Tap(program string, _ Switches, emit func(*traffic.Exchange)) *LogTap {
	name, _, _ := strings.Cut(strings.TrimPrefix(program, "terraform-provider-"), "_")
	return u.NewTap(name, program, emit)
}

// Print is Stderr.
func (t *LogTap) Print(line []byte) { t.Stderr(line) }
