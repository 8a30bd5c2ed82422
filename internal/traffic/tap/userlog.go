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

// TFLogOutput is the log that the user asked for with TF_LOG. tfwitness starts the providers itself, so the engine
// never sees their output. TFLogOutput writes that output to the log as the engine would have.
type TFLogOutput struct {
	// core logs at the engine's own level. provider logs at the level of TF_LOG_PROVIDER.
	core, provider hclog.Logger
	file           io.Closer
	// engineExit is the time at which the engine exited. It is nil while the engine runs.
	engineExit atomic.Pointer[time.Time]
}

// OpenTFLogOutput returns the log that the engine's environment describes: TF_LOG_PATH, or else stderr.
// A relative TF_LOG_PATH starts from the current directory, as it does for an engine under -chdir.
func OpenTFLogOutput(env environ.Environ, stderr io.Writer) *TFLogOutput {
	log := &TFLogOutput{}
	coreSetting := cmp.Or(env.Get("TF_LOG"), env.Get("TF_LOG_CORE"))
	isOn := parseLogLevel(coreSetting) != hclog.Off || providerLogLevel(env) != hclog.Off
	if path := env.Get("TF_LOG_PATH"); path != "" && isOn {
		// If the file cannot be opened, log to stderr as the engine does. The engine has already reported the
		// error.
		if file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o666); err == nil {
			stderr, log.file = file, file
		}
	}
	log.core = hclog.New(&hclog.LoggerOptions{
		Level: parseLogLevel(coreSetting), Output: stderr, JSONFormat: strings.EqualFold(coreSetting, "json"), IndependentLevels: true,
	})
	log.provider = log.core.Named("provider")
	log.provider.SetLevel(providerLogLevel(env))
	return log
}

// StopForwardingProviderLogs stops forwarding providers' output, so that the log ends where it would without tfwitness.
// Whatever providers log after this is about tfwitness's own calls.
func (u *TFLogOutput) StopForwardingProviderLogs() {
	now := time.Now()
	u.engineExit.CompareAndSwap(nil, &now)
}

// Close closes the log's file.
func (u *TFLogOutput) Close() {
	if u.file != nil {
		_ = u.file.Close()
	}
}

// providerLogLevel returns the lowest level of provider log entries that the engine would write to the user's log.
func providerLogLevel(env environ.Environ) hclog.Level {
	return parseLogLevel(cmp.Or(env.Get("TF_LOG_PROVIDER"), env.Get("TF_LOG")))
}

// parseLogLevel parses a value of TF_LOG as Terraform does: any word that it does not know means trace.
func parseLogLevel(setting string) hclog.Level {
	switch {
	case setting == "":
		return hclog.Off
	case slices.Contains([]string{"debug", "info", "warn", "error", "off"}, strings.ToLower(setting)):
		return hclog.LevelFromString(setting)
	default:
		return hclog.Trace
	}
}
