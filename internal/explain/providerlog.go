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
	// splitAt is the length at which Terraform breaks a provider's log line into several entries.
	splitAt = 64 << 10
	// maxProviders and maxName limit how many provider names are tracked, and how long each is, so that a strange
	// file cannot use up memory.
	maxProviders = 64
	maxName      = 100
)

var engineTimestamp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^"?\d{4}-\d\d-\d\dT`) })

// providerLogReassembler reassembles the log lines that one provider wrote, from the entries in which Terraform logged
// them. It passes the lines to a parser that finds HTTP requests and responses.
type providerLogReassembler struct {
	parser *logformat.Parser
	// pending holds the first pieces of a long line that Terraform broke into several entries.
	pending []byte
}

// analyzeEntryIfLoggedByProvider analyses a log entry if a provider wrote it. It returns false if the entry is not
// from a provider.
func (x *TerraformLogAnalyzer) analyzeEntryIfLoggedByProvider(entry *logfile.Entry) (isFromProvider bool) {
	logger, text := splitLoggerNameFromText(entry)
	provider, isNamed := providerNameFromLoggerName(logger)
	place := logformat.EntryPosition{Line: entry.Line}
	switch {
	case bytes.HasPrefix(text, []byte("Response contains warning diagnostic")):
		x.warnings.recordDiagnosticShownToUser(keyValuePairsOfEntry(entry, text))
	case entry.JSON != nil && (!isNamed || bytes.Contains(entry.JSON, []byte(`"timestamp":`))):
		// This entry of a JSON log may come from a provider even though its logger is not named
		// "provider.terraform-provider-NAME", because providers can choose their own logger names for structured
		// entries. Go on to parse the entry only if it may hold an HTTP request or response.
		if !logformat.MayContainHTTPExchange(string(text)) {
			return isNamed
		}
		if !isNamed {
			provider = providerOfJSONLogEntry(entry)
		}
		x.logReassemblerForProvider(provider).parser.AddLine(entry.JSON, place)
	case isNamed:
		x.logReassemblerForProvider(provider).addEntry(text, place)
	default:
		return false
	}
	return true
}

// splitLoggerNameFromText returns the name of the logger that wrote an entry, and the entry's text after that name.
func splitLoggerNameFromText(entry *logfile.Entry) (logger, text []byte) {
	if entry.JSON != nil {
		return []byte(entry.Logger), entry.Text
	}
	end := bytes.IndexAny(entry.Text, ":\n")
	if end < 0 {
		return entry.Text, nil
	}
	return entry.Text[:end], bytes.TrimPrefix(bytes.TrimPrefix(entry.Text[end:], []byte(":")), []byte(" "))
}

// providerNameFromLoggerName returns the provider in a logger's name: "aws" for
// "provider.terraform-provider-aws_v6.0.0_x5". Up to Terraform 0.14, the name starts with "plugin." instead.
func providerNameFromLoggerName(logger []byte) (provider string, isProviderLogger bool) {
	_, program, found := bytes.Cut(logger[:min(len(logger), maxName)], []byte(".terraform-provider-"))
	isPlugin := bytes.HasPrefix(logger, []byte("provider.")) || bytes.HasPrefix(logger, []byte("plugin."))
	if !found || !isPlugin {
		return "", false
	}
	name, _, _ := bytes.Cut(program, []byte("_"))
	return string(bytes.TrimSuffix(name, []byte(".exe"))), true
}

// providerOfJSONLogEntry returns the name of the provider that wrote an entry of a JSON log, such as "aws". The name is
// normally the first part of the logger's name. If that part is just "provider", the name is taken from the entry's
// tf_resource_type or tf_provider_addr field.
func providerOfJSONLogEntry(entry *logfile.Entry) string {
	name, _, _ := strings.Cut(entry.Logger, ".")
	if name == "provider" {
		fields := keyValuePairsOfEntry(entry, nil)
		if resourceType := fields.Get("tf_resource_type"); resourceType != "" {
			name, _, _ = strings.Cut(resourceType, "_")
		} else if address := fields.Get("tf_provider_addr"); address != "" {
			name = path.Base(address)
		}
	}
	return name[:min(len(name), maxName)]
}

func (l *providerLogReassembler) addEntry(text []byte, position logformat.EntryPosition) {
	// Take the first line of the log entry. If the entry has no key=value pairs, only that line comes from the
	// provider. Any further lines are Terraform's console output, which a CI system has mixed into the log.
	first, _, _ := bytes.Cut(text, []byte("\n"))
	switch {
	case len(first) == splitAt:
		if len(l.pending) < logfile.MaxEntry {
			l.pending = append(l.pending, first...)
		}
	case l.pending != nil || !hasKeyValuePairs(text):
		l.parser.AddLine(bytes.TrimRight(append(l.pending, first...), " \t"), position)
		l.pending = nil
	case logformat.MayContainHTTPExchange(string(text)):
		message, fields := logfile.SplitMessageFromKeyValuePairs(string(text))
		l.parser.AddEntry(logformat.Entry{Text: trimSpaceOnEachLine(message), Fields: fields, EntryPosition: position})
	default:
		l.parser.FinishCurrentEntry()
	}
}

// trimSpaceOnEachLine trims each line of a message, because a CI system or pasting may have added spaces.
func trimSpaceOnEachLine(message string) string {
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(lines, "\n")
}

// hasKeyValuePairs reports whether a log entry in text format ends in key=value pairs. It looks for the timestamp=...
// pair that Terraform adds last. A pasted excerpt may lack that pair, so it also looks for keys of the provider SDK,
// such as tf_req_id.
func hasKeyValuePairs(text []byte) bool {
	const key = "timestamp="
	at := bytes.LastIndex(text, []byte(key))
	hasTimestamp := at >= 0 && engineTimestamp().Match(text[at+len(key):])
	return hasTimestamp || bytes.Contains(text, []byte(" tf_req_id=")) || bytes.Contains(text, []byte(" tf_http_op_type="))
}

func (x *TerraformLogAnalyzer) logReassemblerForProvider(provider string) *providerLogReassembler {
	if x.providers[provider] == nil {
		if len(x.providers) == maxProviders {
			x.flushProviderLogParsers()
		}
		emit := func(e *traffic.HTTPExchange) { x.readAPIWarningsFromHTTPExchange(provider, e) }
		x.providers[provider] = &providerLogReassembler{parser: logformat.NewParser(provider, emit, nil)}
	}
	return x.providers[provider]
}

// flushProviderLogParsers makes the log parser of each provider emit the HTTP requests and responses that it has
// buffered, and then discards the parsers.
func (x *TerraformLogAnalyzer) flushProviderLogParsers() {
	for _, provider := range slices.Sorted(maps.Keys(x.providers)) {
		x.providers[provider].parser.Flush()
	}
	clear(x.providers)
}

// keyValuePairsOfEntry returns the key=value pairs of a structured log entry. From a JSON log it returns only the
// string values.
func keyValuePairsOfEntry(entry *logfile.Entry, text []byte) url.Values {
	if entry.JSON == nil {
		return logfile.ParseKeyValuePairs(string(text))
	}
	var members map[string]any
	fields := url.Values{}
	// The error can be ignored, because entry.JSON was already parsed as a JSON object when the log was read.
	_ = json.Unmarshal(entry.JSON, &members)
	for key, member := range members {
		if value, ok := member.(string); ok {
			fields.Set(key, value)
		}
	}
	return fields
}
