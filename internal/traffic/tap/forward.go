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
	// maxEntry is the length from which the engine logs a line in pieces, unparsed, at the debug level.
	maxEntry = 64 << 10
	// maxPrinted is the length of the pieces in which a provider's printed output reaches the engine.
	maxPrinted = 1 << 10
	// timestampLayout is that of the SDKs' JSON entries.
	timestampLayout = "2006-01-02T15:04:05.000000Z07:00"
)

// forwarder copies one provider process's standard error to the user's log, by the rules of
// go-plugin's client.
type forwarder struct {
	user   *UserLog
	logger hclog.Logger
	// inPanic is set from the first line of a stack trace on.
	inPanic bool
	// lastEntry is the time of the latest structured line. It stays zero unless the SDK traces each call.
	lastEntry time.Time
}

// structuredLine is a line that a provider wrote as JSON.
type structuredLine struct {
	level   hclog.Level
	message string
	time    time.Time
	pairs   []any
}

func (f *forwarder) forward(line []byte) {
	if f.logger.GetLevel() == hclog.Off {
		return
	}
	entry, isStructured := parseStructured(line)
	if isStructured && (!f.lastEntry.IsZero() || entry.level == hclog.Trace) {
		f.lastEntry = entry.time
	}
	switch {
	case f.isAfterEngine(entry.time):
	case len(line) >= maxEntry:
		for piece := range slices.Chunk(line, maxEntry) {
			f.logger.Debug(string(piece))
		}
	case !isStructured:
		f.logger.Log(f.plainLevel(string(line)), string(line))
	case entry.level == hclog.NoLevel || entry.level == hclog.Off:
		f.logger.Debug(string(line))
	default:
		f.logger.Log(entry.level, entry.message, append(entry.pairs, "timestamp", entry.time.Format(hclog.TimeFormat))...)
	}
}

// isAfterEngine reports whether a line was written after the engine exited. A line can wait in the
// pipe, so its own time counts if it has one. If not, the SDK's trace entry that opens each call
// tells, and only without those does the time of reading.
func (f *forwarder) isAfterEngine(written time.Time) bool {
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

func (f *forwarder) plainLevel(line string) hclog.Level {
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

func parseStructured(line []byte) (structuredLine, bool) {
	var members map[string]any
	if !bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) || json.Unmarshal(line, &members) != nil {
		return structuredLine{}, false
	}
	levelName, _ := members["@level"].(string)
	entry := structuredLine{level: hclog.LevelFromString(levelName)}
	entry.message, _ = members["@message"].(string)
	if stamp, stamped := members["@timestamp"].(string); stamped {
		var err error
		if entry.time, err = time.Parse(timestampLayout, stamp); err != nil {
			return structuredLine{}, false
		}
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if key != "@level" && key != "@message" && key != "@timestamp" {
			entry.pairs = append(entry.pairs, key, members[key])
		}
	}
	return entry, true
}

// forwardPrinted logs a line of a provider's redirected output as the engine does: in its own log,
// not the provider's. stream is the provider's address with ":stdout" or ":stderr".
func (u *UserLog) forwardPrinted(stream string, line []byte) {
	if u.engineExit.Load() != nil {
		return
	}
	for piece := range slices.Chunk(line, maxPrinted) {
		u.core.Warn("unexpected data", stream, string(bytes.TrimSpace(piece)))
	}
}
