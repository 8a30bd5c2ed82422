package tap

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
)

const (
	// maxEntry is the length limit that Terraform has for a provider's log line. Terraform does not parse a line of
	// this length or more, but logs it in pieces at the debug level.
	maxEntry = 64 << 10
	// maxPrinted is the size of the pieces in which Terraform receives what a provider prints to stdout or stderr.
	maxPrinted = 1 << 10
	// timestampLayout is the format of @timestamp in the JSON log entries of the provider SDKs.
	timestampLayout = "2006-01-02T15:04:05.000000Z07:00"
)

// providerLogForwarder copies one provider process's standard error to the user's TF_LOG output. It gives each line the
// level and form that go-plugin would give it in Terraform.
type providerLogForwarder struct {
	user   *TFLogOutput
	logger hclog.Logger
	// inPanic is set once the provider has begun to print a Go panic message. From then on, the provider's output lines
	// that have no log level are logged as errors.
	inPanic bool
	// lastEntry is the timestamp of the provider's latest JSON log line. It serves as the estimated time of later lines
	// that have no timestamp. It is recorded only once the provider is seen to log at trace level, because only then
	// are JSON lines frequent enough for a good estimate.
	lastEntry time.Time
}

// jsonLogLine is a log line that a provider wrote as JSON.
type jsonLogLine struct {
	level   hclog.Level
	message string
	time    time.Time
	pairs   []any
}

func (f *providerLogForwarder) forwardLineToUserLog(line []byte) {
	if f.logger.GetLevel() == hclog.Off {
		return
	}
	entry, isStructured := parseJSONLogLine(line)
	if isStructured && (!f.lastEntry.IsZero() || entry.level == hclog.Trace) {
		f.lastEntry = entry.time
	}
	switch {
	case f.wasLoggedAfterTerraformExited(entry.time):
	case len(line) >= maxEntry:
		for piece := range slices.Chunk(line, maxEntry) {
			f.logger.Debug(string(piece))
		}
	case !isStructured:
		f.logger.Log(f.logLevelOfNonJSONLine(string(line)), string(line))
	case entry.level == hclog.NoLevel || entry.level == hclog.Off:
		f.logger.Debug(string(line))
	default:
		f.logger.Log(entry.level, entry.message, append(entry.pairs, "timestamp", entry.time.Format(hclog.TimeFormat))...)
	}
}

// wasLoggedAfterTerraformExited reports whether a provider wrote a log line after Terraform exited. A line can be read
// long after it was written, so the function uses the first of these times that is available: the line's own timestamp,
// the timestamp of the latest JSON log line, and the current time.
func (f *providerLogForwarder) wasLoggedAfterTerraformExited(lineTimestamp time.Time) bool {
	exit := f.user.engineExit.Load()
	switch {
	case exit == nil:
		return false
	case !lineTimestamp.IsZero():
		return lineTimestamp.After(*exit)
	default:
		return f.lastEntry.IsZero() || f.lastEntry.After(*exit)
	}
}

func (f *providerLogForwarder) logLevelOfNonJSONLine(line string) hclog.Level {
	for _, name := range []string{"TRACE", "DEBUG", "INFO", "WARN", "ERROR"} {
		if strings.HasPrefix(line, "["+name+"]") {
			return hclog.LevelFromString(name)
		}
	}
	f.inPanic = f.inPanic || strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
	if f.inPanic {
		return hclog.Error
	}
	return hclog.Debug
}

func parseJSONLogLine(line []byte) (jsonLogLine, bool) {
	var members map[string]any
	if !bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) || json.Unmarshal(line, &members) != nil {
		return jsonLogLine{}, false
	}
	levelName, _ := members["@level"].(string)
	entry := jsonLogLine{level: hclog.LevelFromString(levelName)}
	entry.message, _ = members["@message"].(string)
	if stamp, stamped := members["@timestamp"].(string); stamped {
		var err error
		if entry.time, err = time.Parse(timestampLayout, stamp); err != nil {
			return jsonLogLine{}, false
		}
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if key != "@level" && key != "@message" && key != "@timestamp" {
			entry.pairs = append(entry.pairs, key, members[key])
		}
	}
	return entry, true
}

// logProviderStdoutOrStderrLine logs a line that a provider printed to stdout or stderr. It logs the line as an
// "unexpected data" warning of Terraform core, which is what Terraform does. stream is the provider's source address
// followed by ":stdout" or ":stderr".
func (u *TFLogOutput) logProviderStdoutOrStderrLine(stream string, line []byte) {
	if u.engineExit.Load() != nil {
		return
	}
	for piece := range slices.Chunk(line, maxPrinted) {
		u.core.Warn("unexpected data", stream, string(bytes.TrimSpace(piece)))
	}
}
