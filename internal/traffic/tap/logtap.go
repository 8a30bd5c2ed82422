package tap

import (
	"bytes"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// Switches are the variables that make one provider log its exchanges.
type Switches struct {
	// Env is added to the provider's environment. It is empty when nothing need change.
	Env []string

	raisesLevel, addsBodies bool
}

// SwitchOn works out the variables for a provider. trace says that the configuration uses one of
// the profile's TraceTypes.
func (u *UserLog) SwitchOn(p profile.Provider, trace bool) Switches {
	var s Switches
	needed := hclog.Debug
	if trace {
		needed = hclog.Trace
	}
	if levelOf(u.env.Get("TF_LOG")) > needed {
		s.Env, s.raisesLevel = append(s.Env, "TF_LOG="+needed.String()), true
	}
	for name, value := range p.LogEnv {
		if u.env.Get(name) != value {
			s.Env, s.addsBodies = append(s.Env, name+"="+value), true
		}
	}
	return s
}

// Quiet returns the variables that spare a provider the SDK's own tracing when nobody will read it.
// An engine has it all written and then throws it away, which is most of a small call's cost.
func (u *UserLog) Quiet() []string {
	if u.enabled() {
		return nil
	}
	return []string{"TF_LOG_SDK=off"}
}

// LogTap reads one process's standard error. The exchanges go to emit, and the user's log gets
// only what it would have got without us.
type LogTap struct {
	parser   *Parser
	user     *UserLog
	logger   hclog.Logger
	switches Switches
	// asked is the level at which the provider would have logged without us.
	asked hclog.Level
	// entryLevel is that of the latest plain line that stated one. The lines after it belong to it.
	entryLevel hclog.Level
}

// Tap returns the tap for a process of the named program. With a nil emit it only forwards.
func (u *UserLog) Tap(program string, switches Switches, emit func(*traffic.Exchange)) *LogTap {
	t := &LogTap{user: u, logger: u.logger.Named(program), switches: switches, asked: levelOf(u.env.Get("TF_LOG"))}
	if emit != nil {
		t.parser = NewParser(emit)
	}
	return t
}

// Line takes a line of standard error.
func (t *LogTap) Line(line []byte) {
	role := Unrelated
	if t.parser != nil {
		role = t.parser.Line(line, time.Now())
	}
	if t.user.enabled() && !t.isOurs(line, role) {
		forward(t.logger, line)
	}
}

// isOurs reports whether the line exists only because of our switches.
func (t *LogTap) isOurs(line []byte, role Role) bool {
	if role == Body && t.switches.addsBodies {
		return true
	}
	if !t.switches.raisesLevel {
		return false
	}
	if role != Unrelated {
		return t.asked > hclog.Debug
	}
	if bytes.HasPrefix(line, []byte(`{"@`)) {
		return false
	}
	// The engine takes every line with a timestamp in front for debug, whatever level it states.
	if stated := levelIn(line); stated != hclog.NoLevel {
		t.entryLevel = stated
	}
	return t.entryLevel != hclog.NoLevel && t.entryLevel < t.user.logger.GetLevel() && !bytes.HasPrefix(line, []byte("panic: "))
}

// Print takes a line that the provider printed to its redirected standard streams.
func (t *LogTap) Print(line []byte) { t.logger.Warn("unexpected data", "output", string(line)) }

// Flush hands over the requests that got no response before the log ended.
func (t *LogTap) Flush() {
	if t.parser != nil {
		t.parser.Flush()
	}
}
