package logformat

import (
	"regexp"
	"strings"
	"sync"
)

// sdkDump is the format of the SDK's logging.NewTransport, which google, digitalocean, pagerduty and
// others use. Only vault's copy of it has an id:
//
//	[DEBUG] [7d3b4a52-...] Vault API Request Details:
//	---[ REQUEST ]---------------------------------------
//	PUT /v1/sys/policies/acl/app HTTP/1.1
//	...
//	-----------------------------------------------------
type sdkDump struct{}

var bracketedID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[0-9a-f-]{36}\]`) })

func (sdkDump) Markers() []string { return []string{"---[ REQUEST", "---[ RESPONSE"} }

func (sdkDump) Read(entry Entry) (Record, bool) {
	record, ok := readDumpUntil(entry.Text, strings.Repeat("-", 53))
	record.Key = bracketedID().FindString(beforeDump(entry.Text))
	return record, ok
}
