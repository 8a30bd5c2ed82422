package differential

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// secret has characters that each encoding changes. Its second word is the marker.
const secret = "user/é&+ MARKERq7Zx41kP9w"

// findMarker returns where a text gives away a stretch of the marker, or -1.
func findMarker(text string) int {
	forms := []string{"MARKERq7", "x41kP9w"}
	for _, prefix := range []string{"", "a", "ab"} {
		forms = append(forms, base64.RawStdEncoding.EncodeToString([]byte(prefix + "MARKERq7Zx41kP9w"))[4:16])
	}
	for _, form := range forms {
		if at := strings.Index(strings.ToLower(text), strings.ToLower(form)); at >= 0 {
			return at
		}
	}
	return -1
}

// echoes are the ways in which the API's warning repeats a request's path and note.
var echoes = map[string]func(string) string{
	"as it is":    func(text string) string { return text },
	"cut short":   func(text string) string { return text[:len(text)-4] + "..." },
	"in capitals": strings.ToUpper,
	"in a URL":    url.QueryEscape,
	"in base64":   func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
	"quoted":      strconv.QuoteToASCII,
}

func echoNames() []string { return slices.Sorted(maps.Keys(echoes)) }

// api stores things without their size, and warns about every write.
type api struct {
	echo func(string) string

	mu     sync.Mutex
	things map[string][]byte
	writes []string
	// reads holds each distinct read once, since a watched run repeats them.
	reads map[string]bool
}

var processID = regexp.MustCompile(`-\d+-`)

func (a *api) reset() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.things, a.writes, a.reads = map[string][]byte{}, nil, map[string]bool{}
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	request := fmt.Sprint(r.Method, " ", r.URL.Path, " as ", processID.ReplaceAllString(r.Header.Get("Authorization"), "-"))
	if r.Method == http.MethodGet {
		a.reads[r.URL.Path] = true
	} else {
		var thing map[string]any
		_ = json.NewDecoder(r.Body).Decode(&thing)
		a.writes = append(a.writes, fmt.Sprint(request, " ", thing))
		delete(thing, "size")
		a.things[r.URL.Path], _ = json.Marshal(thing)
		w.Header().Set("Warning", "299 - "+strconv.Quote("look at "+a.echo(fmt.Sprint(r.URL.Path, " ", thing["note"]))))
	}
	if a.things[r.URL.Path] == nil {
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = w.Write(a.things[r.URL.Path])
}
