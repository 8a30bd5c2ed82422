package tap

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/tfwitness/tfwitness/internal/base/environ"
)

// levelWindow is how far into a plain line its level may stand, after a timestamp.
const levelWindow = 48

// UserLog is the log that the user asked for with TF_LOG. A reattached engine never sees its
// providers' output, so tfwitness writes their part in the engine's form.
type UserLog struct {
	logger hclog.Logger
	file   io.Closer
	// env is the environment of the engine.
	env environ.Environ
}

// levelOf reads a level as the engines do: any word that they do not know means trace.
func levelOf(setting string) hclog.Level {
	if setting == "" {
		return hclog.Off
	}
	return cmp.Or(hclog.LevelFromString(setting), hclog.Trace)
}

// OpenUserLog writes to TF_LOG_PATH, or else to stderr.
func OpenUserLog(env environ.Environ, stderr io.Writer) *UserLog {
	log := &UserLog{env: env}
	level := levelOf(cmp.Or(env.Get("TF_LOG_PROVIDER"), env.Get("TF_LOG")))
	if path := env.Get("TF_LOG_PATH"); path != "" && level != hclog.Off {
		if file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666); err == nil {
			stderr, log.file = file, file
		}
	}
	log.logger = hclog.New(&hclog.LoggerOptions{
		Name: "provider", Level: level, Output: stderr, JSONFormat: strings.EqualFold(env.Get("TF_LOG"), "json"),
	})
	return log
}

// Close closes the log's file.
func (u *UserLog) Close() {
	if u.file != nil {
		_ = u.file.Close()
	}
}

func (u *UserLog) enabled() bool { return u.logger.GetLevel() != hclog.Off }

// forward writes one line of a provider's standard error at the level that the engine would give it.
func forward(logger hclog.Logger, line []byte) {
	var entry map[string]any
	if !bytes.HasPrefix(line, []byte("{")) || json.Unmarshal(line, &entry) != nil || entry["@level"] == nil {
		level := hclog.Debug
		if bytes.HasPrefix(line, []byte("[")) {
			level = cmp.Or(levelIn(line[:min(len(line), len("[TRACE]"))]), level)
		} else if bytes.HasPrefix(line, []byte("panic: ")) || bytes.HasPrefix(line, []byte("fatal error: ")) {
			level = hclog.Error
		}
		logger.Log(level, string(line))
		return
	}
	levelName, _ := entry["@level"].(string)
	message, _ := entry["@message"].(string)
	var pairs []any
	for _, key := range slices.Sorted(maps.Keys(entry)) {
		if key != "@level" && key != "@message" && key != "@timestamp" {
			pairs = append(pairs, key, entry[key])
		}
	}
	logger.Log(cmp.Or(hclog.LevelFromString(levelName), hclog.Debug), message, append(pairs, "timestamp", entry["@timestamp"])...)
}

// levelIn finds a level in brackets near the start of a plain line.
func levelIn(line []byte) hclog.Level {
	_, rest, _ := bytes.Cut(line[:min(len(line), levelWindow)], []byte("["))
	name, _, closed := bytes.Cut(rest, []byte("]"))
	if level := hclog.LevelFromString(string(name)); closed && level != hclog.Off {
		return level
	}
	return hclog.NoLevel
}
