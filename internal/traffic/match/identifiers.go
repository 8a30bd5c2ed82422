package match

import (
	"regexp"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

var quotedWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([^"\n]{1,200})"`) })

// resourceIdentifiers holds the strings, in lower case, by which a resource can be recognised in an HTTP request:
// its id and its other string values.
type resourceIdentifiers struct {
	// all holds every such string. The value is true if the string is a whole value in the resource's
	// configuration.
	all map[string]bool
	id  string
}

// IsValueInCallsResource reports whether a word is one of the string values of the call's resource, ignoring case.
func (m *Matcher) IsValueInCallsResource(call *record.Call, word string) bool {
	_, found := m.identifiersOf(call).all[strings.ToLower(word)]
	return found
}

func (m *Matcher) identifiersOf(call *record.Call) *resourceIdentifiers {
	if known := m.identifiers[call]; known != nil {
		return known
	}
	ids := &resourceIdentifiers{all: map[string]bool{}}
	m.identifiers[call] = ids
	values, err := call.Values()
	if err != nil || call.RPC == protocol.Configure {
		return ids
	}
	for _, object := range []cty.Value{values.Prior, values.Result} {
		ids.addStrings(object, false)
		if id := compare.ID(object); id != "" {
			ids.id = strings.ToLower(id)
		}
	}
	ids.addStrings(values.Config, true)
	return ids
}

func (ids *resourceIdentifiers) addStrings(object cty.Value, configured bool) {
	for _, leaf := range compare.Leaves(object) {
		if leaf.Type() != cty.String || strings.Trim(leaf.AsString(), "/") == "" {
			continue
		}
		text := strings.ToLower(leaf.AsString())
		// Also add the quoted words inside a document, such as a job or a policy, because providers often parse it
		// before they send it.
		words := quotedWord().FindAllStringSubmatch(text, -1)
		for _, word := range words {
			ids.add(word[1], false)
		}
		ids.add(text, configured && len(words) == 0)
	}
}

// add records a string of the resource. It stays marked as configured once it has been.
func (ids *resourceIdentifiers) add(text string, configured bool) {
	ids.all[text] = ids.all[text] || configured
}
