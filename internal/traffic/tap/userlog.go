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

// TFLogOutput is the log that the user asked for with TF_LOG. tfwitness starts the providers itself, so Terraform never
// sees their output. TFLogOutput writes that output to the log as Terraform would have.
type TFLogOutput struct {
	// core is the logger for Terraform core, whose level comes from TF_LOG or TF_LOG_CORE. provider is the logger for
	// providers, whose level comes from TF_LOG_PROVIDER or TF_LOG.
	core, provider hclog.Logger
	file           io.Closer
	// engineExit is the time at which Terraform exited. It is nil while Terraform runs.
	engineExit atomic.Pointer[time.Time]
}

// OpenTFLogOutput opens the destination of Terraform's log: the file that TF_LOG_PATH names in env, or else stderr. A
// relative TF_LOG_PATH is resolved against the current directory. Terraform does the same, even with -chdir.
func OpenTFLogOutput(env environ.Environ, stderr io.Writer) *TFLogOutput {
	log := &TFLogOutput{}
	coreSetting := cmp.Or(env.Get("TF_LOG"), env.Get("TF_LOG_CORE"))
	isOn := parseLogLevel(coreSetting) != hclog.Off || providerLogLevel(env) != hclog.Off
	if path := env.Get("TF_LOG_PATH"); path != "" && isOn {
		// If the file cannot be opened, log to stderr, as Terraform does. Do not print the error, because Terraform
		// reports it when it fails to open the same file.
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

// StopForwardingProviderLogs stops copying providers' output to the user's TF_LOG log. Call it when Terraform has
// exited. Anything that providers log later comes from calls that tfwitness makes itself, and does not belong in
// Terraform's log.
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

// providerLogLevel returns the lowest level of provider log entries that Terraform would write to the user's log.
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
