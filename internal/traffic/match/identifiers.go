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
	// all has the resource's identifying strings as its keys. A key maps to true if the configuration sets an argument
	// to exactly that string. It maps to false if the string comes only from the state, or from inside a longer value.
	all map[string]bool
	id  string
}

// ResourceOfCallHasStringValue reports whether a word equals one of the string values of the resource that a provider
// call is about. It ignores case.
func (m *ExchangeToCallMatcher) ResourceOfCallHasStringValue(call *record.Call, word string) bool {
	_, found := m.resourceIdentifiersOfCall(call).all[strings.ToLower(word)]
	return found
}

func (m *ExchangeToCallMatcher) resourceIdentifiersOfCall(call *record.Call) *resourceIdentifiers {
	if known := m.identifiers[call]; known != nil {
		return known
	}
	ids := &resourceIdentifiers{all: map[string]bool{}}
	m.identifiers[call] = ids
	values, err := call.DecodeValues()
	if err != nil || call.RPC == protocol.Configure {
		return ids
	}
	for _, object := range []cty.Value{values.Prior, values.Result} {
		ids.addStrings(object, false)
		if id := compare.IDAttribute(object); id != "" {
			ids.id = strings.ToLower(id)
		}
	}
	ids.addStrings(values.Config, true)
	return ids
}

func (ids *resourceIdentifiers) addStrings(object cty.Value, isFromConfig bool) {
	for _, leaf := range compare.PrimitiveLeaves(object) {
		if leaf.Type() != cty.String || strings.Trim(leaf.AsString(), "/") == "" {
			continue
		}
		text := strings.ToLower(leaf.AsString())
		// If the string is itself a document, such as a JSON policy, also add each quoted word in it. Providers often
		// parse such a document and send its fields separately, so the whole string may not appear in any request.
		words := quotedWord().FindAllStringSubmatch(text, -1)
		for _, word := range words {
			ids.add(word[1], false)
		}
		ids.add(text, isFromConfig && len(words) == 0)
	}
}

// add records a string by which the resource can be recognised in an HTTP request. isFromConfig says whether an
// argument in the resource's configuration has exactly that value. Once that has been recorded for a string, adding the
// string again does not undo it.
func (ids *resourceIdentifiers) add(text string, isFromConfig bool) {
	ids.all[text] = ids.all[text] || isFromConfig
}
