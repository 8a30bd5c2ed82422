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
	// maxEntry is the line length from which the engine stops parsing a provider's line, and logs it in pieces at
	// the debug level.
	maxEntry = 64 << 10
	// maxPrinted is the size of the pieces in which the engine receives what a provider prints to stdout or
	// stderr.
	maxPrinted = 1 << 10
	// timestampLayout is the format of @timestamp in the JSON log entries of the provider SDKs.
	timestampLayout = "2006-01-02T15:04:05.000000Z07:00"
)

// providerLogForwarder copies one provider process's standard error to the user's TF_LOG output. It gives each line the
// level and form that go-plugin would give it in the engine.
type providerLogForwarder struct {
	user   *TFLogOutput
	logger hclog.Logger
	// inPanic is set once the provider has begun to print a panic. Later lines without a level are then logged as
	// errors.
	inPanic bool
	// lastEntry is the time of the provider's latest JSON log line, which is used to date the plain lines after
	// it. It stays zero unless the SDK logs each call at the trace level.
	lastEntry time.Time
}

// jsonLogLine is a log line that a provider wrote as JSON.
type jsonLogLine struct {
	level   hclog.Level
	message string
	time    time.Time
	pairs   []any
}

func (f *providerLogForwarder) forward(line []byte) {
	if f.logger.GetLevel() == hclog.Off {
		return
	}
	entry, isStructured := parseJSONLogLine(line)
	if isStructured && (!f.lastEntry.IsZero() || entry.level == hclog.Trace) {
		f.lastEntry = entry.time
	}
	switch {
	case f.isAfterEngineExit(entry.time):
	case len(line) >= maxEntry:
		for piece := range slices.Chunk(line, maxEntry) {
			f.logger.Debug(string(piece))
		}
	case !isStructured:
		f.logger.Log(f.levelOfPlainLine(string(line)), string(line))
	case entry.level == hclog.NoLevel || entry.level == hclog.Off:
		f.logger.Debug(string(line))
	default:
		f.logger.Log(entry.level, entry.message, append(entry.pairs, "timestamp", entry.time.Format(hclog.TimeFormat))...)
	}
}

// isAfterEngineExit reports whether a provider wrote a log line after the engine exited. A line can wait in the
// pipe, so its own timestamp decides if it has one. Otherwise the latest JSON line's timestamp decides. Without
// either, the line counts as written now.
func (f *providerLogForwarder) isAfterEngineExit(written time.Time) bool {
	exit := f.user.engineExit.Load()
	switch {
	case exit == nil:
		return false
	case !written.IsZero():
		return written.After(*exit)
	default:
		return f.lastEntry.IsZero() || f.lastEntry.After(*exit)
	}
}

func (f *providerLogForwarder) levelOfPlainLine(line string) hclog.Level {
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

// forwardPrintedProviderLine logs a line that a provider printed to stdout or stderr. Like the engine, it writes an
// "unexpected data" warning to the core log. stream is the provider's address with ":stdout" or ":stderr" after
// it.
func (u *TFLogOutput) forwardPrintedProviderLine(stream string, line []byte) {
	if u.engineExit.Load() != nil {
		return
	}
	for piece := range slices.Chunk(line, maxPrinted) {
		u.core.Warn("unexpected data", stream, string(bytes.TrimSpace(piece)))
	}
}
