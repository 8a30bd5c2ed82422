package explain

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tfwitness/tfwitness/internal/explain/logfile"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/logformat"
)

const (
	// splitAt is the length at which the engine breaks a provider's line into several entries.
	splitAt = 64 << 10
	// maxProviders and maxName keep a file with endless names in it from taking endless memory.
	maxProviders = 64
	maxName      = 100
)

var engineTimestamp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^"?\d{4}-\d\d-\d\dT`) })

// providerLog gives the parser of log formats a provider's output as it was before the engine logged it.
type providerLog struct {
	parser *logformat.Parser
	// pending is the start of a line that the engine broke up.
	pending []byte
}

// readProvider takes an entry if a provider wrote it, and reports whether one did.
func (x *Explainer) readProvider(entry *logfile.Entry) bool {
	logger, text := splitLogger(entry)
	provider, isNamed := providerOfLogger(logger)
	place := logformat.Place{Line: entry.Line}
	switch {
	case bytes.HasPrefix(text, []byte("Response contains warning diagnostic")):
		x.warnings.noteShown(fieldsOf(entry, text))
	case entry.JSON != nil && (!isNamed || bytes.Contains(entry.JSON, []byte(`"timestamp":`))):
		// In a JSON log, a structured entry bears the provider's own name for its logger.
		if !logformat.MayHoldExchange(string(text)) {
			return isNamed
		}
		if !isNamed {
			provider = providerOfJSON(entry)
		}
		x.logOf(provider).parser.Line(entry.JSON, place)
	case isNamed:
		x.logOf(provider).read(text, place)
	default:
		return false
	}
	return true
}

// splitLogger returns the name of an entry's logger, and the text after it.
func splitLogger(entry *logfile.Entry) (logger, text []byte) {
	if entry.JSON != nil {
		return []byte(entry.Logger), entry.Text
	}
	end := bytes.IndexAny(entry.Text, ":\n")
	if end < 0 {
		end = len(entry.Text)
	}
	return entry.Text[:end], bytes.TrimPrefix(bytes.TrimPrefix(entry.Text[end:], []byte(":")), []byte(" "))
}

// providerOfLogger returns "aws" for "provider.terraform-provider-aws_v6.0.0_x5". Until Terraform
// 0.14 the name starts with "plugin.".
func providerOfLogger(logger []byte) (provider string, isProviders bool) {
	_, program, found := bytes.Cut(logger[:min(len(logger), maxName)], []byte(".terraform-provider-"))
	if !found || !bytes.HasPrefix(logger, []byte("provider.")) && !bytes.HasPrefix(logger, []byte("plugin.")) {
		return "", false
	}
	name, _, _ := bytes.Cut(program, []byte("_"))
	return string(bytes.TrimSuffix(name, []byte(".exe"))), true
}

// providerOfJSON returns the provider's type: the start of the logger's name, unless the provider
// was served without one.
func providerOfJSON(entry *logfile.Entry) string {
	name, _, _ := strings.Cut(entry.Logger, ".")
	if name == "provider" {
		fields := fieldsOf(entry, nil)
		if resourceType := fields.Get("tf_resource_type"); resourceType != "" {
			name, _, _ = strings.Cut(resourceType, "_")
		} else if address := fields.Get("tf_provider_addr"); address != "" {
			name = path.Base(address)
		}
	}
	return name[:min(len(name), maxName)]
}

func (l *providerLog) read(text []byte, place logformat.Place) {
	// Any further lines of an unstructured entry are the engine's own output, which a CI log has in between.
	first, _, _ := bytes.Cut(text, []byte("\n"))
	switch {
	case len(first) == splitAt:
		if len(l.pending) < logfile.MaxEntry {
			l.pending = append(l.pending, first...)
		}
	case l.pending != nil || !hasPairs(text):
		l.parser.Line(bytes.TrimRight(append(l.pending, first...), " \t"), place)
		l.pending = nil
	case logformat.MayHoldExchange(string(text)):
		message, fields := logfile.SplitMessage(string(text))
		l.parser.Entry(logformat.Entry{Text: trimLines(message), Fields: fields, Place: place})
	default:
		l.parser.EndEntry()
	}
}

// trimLines takes away the spaces that a CI system or a clipboard put around the lines of a message.
func trimLines(message string) string {
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(lines, "\n")
}

// hasPairs reports whether an entry of a text log was structured. The engine ends each of those with
// a timestamp, but an excerpt may have only the SDK's keys left.
func hasPairs(text []byte) bool {
	const key = "timestamp="
	at := bytes.LastIndex(text, []byte(key))
	return at >= 0 && engineTimestamp().Match(text[at+len(key):]) || bytes.Contains(text, []byte(" tf_req_id=")) || bytes.Contains(text, []byte(" tf_http_op_type="))
}

func (x *Explainer) logOf(provider string) *providerLog {
	if x.providers[provider] == nil {
		if len(x.providers) == maxProviders {
			x.flushProviders()
		}
		emit := func(e *traffic.Exchange) { x.readExchange(provider, e) }
		x.providers[provider] = &providerLog{parser: logformat.NewParser(provider, emit, nil)}
	}
	return x.providers[provider]
}

// flushProviders ends the log of every provider.
func (x *Explainer) flushProviders() {
	for _, provider := range slices.Sorted(maps.Keys(x.providers)) {
		x.providers[provider].parser.Flush()
	}
	clear(x.providers)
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
