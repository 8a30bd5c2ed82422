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

// ReadPrinted returns the response that a line of a provider's redirected output stands for, if the
// line is a warning that client-go printed. For helm, these are all that shows of its exchanges.
func ReadPrinted(line string, place Place) (*traffic.Exchange, bool) {
	match := clientGoWarning().FindStringSubmatch(line)
	if match == nil {
		return nil, false
	}
	text := strings.TrimSpace(match[1])
	// Newer releases quote the text, and give it a prefix.
	if quoted, err := strconv.QuotedPrefix(text); err == nil && strings.HasPrefix(text, `"Warning: `) {
		unquoted, _ := strconv.Unquote(quoted)
		text = strings.TrimPrefix(unquoted, "Warning: ")
	}
	header := `299 - "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
	return &traffic.Exchange{
		Start: place.Time, End: place.Time, Lag: place.Lag, Line: place.Line, Printed: true,
		Status: http.StatusOK, Response: traffic.Message{Header: http.Header{"Warning": {header}}, Partial: true},
	}, true
}
