package explain

import (
	"bytes"
	"encoding/json"
	"net/url"
	"strings"
	"time"

	"github.com/tfwitness/tfwitness/internal/explain/logfile"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/tap"
)

const (
	// splitAt is the length at which the engine breaks a provider's line into several entries.
	splitAt = 64 << 10
	// maxProviders keeps a file with endless names in it from taking endless memory.
	maxProviders = 64
)

// providerLog gives the tap a provider's output as it was before the engine logged it.
type providerLog struct {
	parser *tap.Parser
	// pending is the start of a line that the engine broke up.
	pending []byte
}

// readProvider takes an entry if a provider wrote it, and reports whether one did.
func (x *Explainer) readProvider(entry *logfile.Entry) bool {
	logger, text := []byte(entry.Logger), entry.Text
	if entry.JSON == nil {
		end := bytes.IndexAny(text, ":\n")
		if end < 0 {
			end = len(text)
		}
		logger, text = text[:end], bytes.TrimPrefix(text[end:], []byte(":"))
		text = bytes.TrimPrefix(text, []byte(" "))
	}
	_, program, named := bytes.Cut(logger[:min(len(logger), len("provider.")+maxName)], []byte(".terraform-provider-"))
	named = named && (bytes.HasPrefix(logger, []byte("provider.")) || bytes.HasPrefix(logger, []byte("plugin.")))
	first, _, _ := bytes.Cut(text, []byte("\n"))
	isExchange := bytes.Contains(first[:min(len(first), len("Received HTTP Response"))], []byte("HTTP Re"))

	switch {
	case bytes.HasPrefix(text, []byte("Response contains warning diagnostic")):
		x.warnings.noteShown(fieldsOf(entry, text))
	case !named && (entry.JSON == nil || !isExchange):
		return false
	case !named:
		// In a JSON log, a structured entry bears the provider's own name for its logger.
		name, _, _ := strings.Cut(entry.Logger, ".")
		x.logOf(name).parser.Line(entry.JSON, time.Time{})
	default:
		name, _, _ := bytes.Cut(program, []byte("_"))
		x.logOf(string(bytes.TrimSuffix(name, []byte(".exe")))).read(entry, text, first, isExchange)
	}
	return true
}

const maxName = 100

func (l *providerLog) read(entry *logfile.Entry, text, first []byte, isExchange bool) {
	switch {
	case isExchange && entry.JSON == nil:
		message, pairs, _ := strings.Cut(string(text), ":")
		l.parser.Entry(message, logfile.Fields(pairs), time.Time{})
	case isExchange:
		l.parser.Line(entry.JSON, time.Time{})
	case bytes.Contains(text[len(first):], []byte("---[ RE")):
		// The pairs of a structured entry follow the dump's last line.
		l.parser.Entry(strings.Replace(string(text), "-----: ", "-----\n", 1), nil, time.Time{})
	case len(first) == splitAt:
		if len(l.pending) < logfile.MaxEntry {
			l.pending = append(l.pending, first...)
		}
	default:
		// Any further lines are the engine's own output, which a CI log has in between.
		l.parser.Line(bytes.TrimRight(append(l.pending, first...), " \t"), time.Time{})
		l.pending = nil
	}
}

func (x *Explainer) logOf(provider string) *providerLog {
	if x.providers[provider] == nil {
		if len(x.providers) == maxProviders {
			clear(x.providers)
		}
		source := &record.Instance{Provider: &record.Provider{Source: provider}}
		x.providers[provider] = &providerLog{parser: tap.NewParser(func(e *traffic.Exchange) {
			e.Instance = source
			x.readExchange(e)
		})}
	}
	return x.providers[provider]
}

// fieldsOf returns the text values that come with an entry's message.
func fieldsOf(entry *logfile.Entry, text []byte) url.Values {
	if entry.JSON == nil {
		return logfile.Fields(string(text))
	}
	var members map[string]any
	fields := url.Values{}
	_ = json.Unmarshal(entry.JSON, &members) // It was an object when the entry was read.
	for key, member := range members {
		if value, ok := member.(string); ok {
			fields.Set(key, value)
		}
	}
	return fields
}
