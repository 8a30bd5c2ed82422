package warning

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var listOfIgnoredParameters = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\bignor.*\b(?:parameter|field|key)s?:? \[([^\]]+)\]$`)
})

// IsOnlyAboutEmptyParameters reports whether the warning lists parameters that the API ignored, and the request had an empty
// value such as 0 or false for each of them. Many providers send such a value for every argument that is not set.
func (w Warning) IsOnlyAboutEmptyParameters() bool {
	listed := listOfIgnoredParameters().FindStringSubmatch(w.Text)
	var sent map[string]json.RawMessage
	if listed == nil || json.Unmarshal(w.Exchange.Request.Body, &sent) != nil {
		return false
	}
	return !slices.ContainsFunc(strings.FieldsFunc(listed[1], func(r rune) bool { return r == ' ' || r == ',' }), func(name string) bool {
		return !slices.Contains([]string{"0", "false", `""`, "null", "[]", "{}"}, string(sent[name]))
	})
}
