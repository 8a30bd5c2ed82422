package logformat

import (
	"regexp"
	"strings"
	"sync"
)

// pluginSDKHTTPDumpFormat reads the HTTP logs of logging.NewTransport in terraform-plugin-sdk, which google,
// digitalocean, pagerduty and other providers use. Only the vault provider's variant logs a request id, as in
// this example:
//
//	[DEBUG] [7d3b4a52-...] Vault API Request Details:
//	---[ REQUEST ]---------------------------------------
//	PUT /v1/sys/policies/acl/app HTTP/1.1
//	...
//	-----------------------------------------------------
type pluginSDKHTTPDumpFormat struct{}

var bracketedID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[0-9a-f-]{36}\]`) })

func (pluginSDKHTTPDumpFormat) IdentifyingSubstrings() []string {
	return []string{"---[ REQUEST", "---[ RESPONSE"}
}

func (pluginSDKHTTPDumpFormat) ParseHTTPFromEntry(entry Entry) (LoggedRequestOrResponse, bool) {
	record, ok := parseHTTPDumpWithClosingLine(entry.Text, strings.Repeat("-", 53))
	record.Key = bracketedID().FindString(textBeforeHTTPDump(entry.Text))
	return record, ok
}
