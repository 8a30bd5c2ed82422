package logformat

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// clientGoWarning matches the line that Kubernetes' client library prints for a Warning header.
var clientGoWarning = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b[IW]\d{4} [\d:.]+ +\d+ warnings\.go:\d+\] (.+)`)
})

// ParseClientGoWarning turns a warning line that Kubernetes' client-go printed into an HTTP response with a Warning
// header. It returns false for any other line. For the helm provider, which does not log its HTTP requests, these lines
// are the only source of API warnings.
func ParseClientGoWarning(line string, position EntryPosition) (*traffic.HTTPExchange, bool) {
	match := clientGoWarning().FindStringSubmatch(line)
	if match == nil {
		return nil, false
	}
	text := strings.TrimSpace(match[1])
	// Newer releases of client-go put the text in quotes, with "Warning: " before it.
	if quoted, err := strconv.QuotedPrefix(text); err == nil && strings.HasPrefix(text, `"Warning: `) {
		unquoted, _ := strconv.Unquote(quoted)
		text = strings.TrimPrefix(unquoted, "Warning: ")
	}
	header := `299 - "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
	return &traffic.HTTPExchange{
		Start: position.Time, End: position.Time, Lag: position.Lag, Line: position.Line, Printed: true,
		Status: http.StatusOK, Response: traffic.HTTPMessage{Header: http.Header{"Warning": {header}}, Partial: true},
	}, true
}
