package tap

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/tfwitness/tfwitness/internal/base/environ"
)

// UserLog is the log that the user asked for with TF_LOG. A reattached engine never sees its
// providers' output, so tfwitness writes their part as the engine would have.
type UserLog struct {
	// core has the engine's own level, and provider the level of TF_LOG_PROVIDER.
	core, provider hclog.Logger
	file           io.Closer
	// engineExit is nil while the engine runs.
	engineExit atomic.Pointer[time.Time]
}

// OpenUserLog returns the log that the engine's environment describes: TF_LOG_PATH, or else stderr.
// A relative TF_LOG_PATH starts from the current directory, as it does for an engine under -chdir.
func OpenUserLog(env environ.Environ, stderr io.Writer) *UserLog {
	log := &UserLog{}
	coreSetting := cmp.Or(env.Get("TF_LOG"), env.Get("TF_LOG_CORE"))
	isOn := levelOf(coreSetting) != hclog.Off || providerLevel(env) != hclog.Off
	if path := env.Get("TF_LOG_PATH"); path != "" && isOn {
		// The engine reports a file that it cannot open, and logs to stderr too.
		if file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o666); err == nil {
			stderr, log.file = file, file
		}
	}
	log.core = hclog.New(&hclog.LoggerOptions{
		Level: levelOf(coreSetting), Output: stderr, JSONFormat: strings.EqualFold(coreSetting, "json"), IndependentLevels: true,
	})
	log.provider = log.core.Named("provider")
	log.provider.SetLevel(providerLevel(env))
	return log
}

// EngineExited ends the log where the bare engine's would end. What providers log from now on is
// about tfwitness's own calls, and is left out.
func (u *UserLog) EngineExited() {
	now := time.Now()
	u.engineExit.CompareAndSwap(nil, &now)
}

// Close closes the log's file.
func (u *UserLog) Close() {
	if u.file != nil {
		_ = u.file.Close()
	}
}

// providerLevel is the level from which the engine passes providers' entries on.
func providerLevel(env environ.Environ) hclog.Level {
	return levelOf(cmp.Or(env.Get("TF_LOG_PROVIDER"), env.Get("TF_LOG")))
}

// levelOf reads a level as the engines do: any word that they do not know means trace.
func levelOf(setting string) hclog.Level {
	switch {
	case setting == "":
		return hclog.Off
	case slices.Contains([]string{"debug", "info", "warn", "error", "off"}, strings.ToLower(setting)):
		return hclog.LevelFromString(setting)
	default:
		return hclog.Trace
	}
}
