package logformat

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// maxPrintDelay is the longest time that a printed line is believed to take from the provider to tfwitness.
const maxPrintDelay = time.Minute

// clientGoWarning matches the line that Kubernetes' client library prints for a Warning header. It captures
// the local time, without a year, and the text.
var clientGoWarning = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b[IW](\d{4} [\d:.]+) +\d+ warnings\.go:\d+\] (.+)`)
})

// ParseClientGoWarning turns a warning line that Kubernetes' client-go printed into an HTTP response with a Warning
// header. It returns false for any other line. For the helm provider, which does not log its HTTP requests, these lines
// are the only source of API warnings.
func ParseClientGoWarning(line string, position EntryPosition) (*traffic.HTTPExchange, bool) {
	match := clientGoWarning().FindStringSubmatch(line)
	if match == nil {
		return nil, false
	}
	text := strings.TrimSpace(match[2])
	// Newer releases of client-go put the text in quotes, with "Warning: " before it.
	if quoted, err := strconv.QuotedPrefix(text); err == nil && strings.HasPrefix(text, `"Warning: `) {
		unquoted, _ := strconv.Unquote(quoted)
		text = strings.TrimPrefix(unquoted, "Warning: ")
	}
	// The time in the line is exact, but has no time zone. So trust it only if it is shortly before the line was read.
	if printed, err := time.ParseInLocation("2006 0102 15:04:05.000000", position.Time.Format("2006 ")+match[1], position.Time.Location()); err == nil {
		if delay := position.Time.Sub(printed); delay >= 0 && delay <= maxPrintDelay {
			position.Time, position.Lag = printed, 0
		}
	}
	header := `299 - "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
	return &traffic.HTTPExchange{
		Start: position.Time, End: position.Time, Lag: position.Lag, Line: position.Line, Printed: true,
		Status: http.StatusOK, Response: traffic.HTTPMessage{Header: http.Header{"Warning": {header}}, Partial: true},
	}, true
}
