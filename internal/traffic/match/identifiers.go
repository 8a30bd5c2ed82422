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

// identifiers are the strings, in lower case, by which a call's resource can be recognised.
type identifiers struct {
	// all maps each string to whether it is a whole value of the configuration.
	all map[string]bool
	id  string
}

// IsValueOf reports whether a word is, whatever its case, one of the call's values.
func (m *Matcher) IsValueOf(call *record.Call, word string) bool {
	_, found := m.identifiersOf(call).all[strings.ToLower(word)]
	return found
}

func (m *Matcher) identifiersOf(call *record.Call) *identifiers {
	if known := m.identifiers[call]; known != nil {
		return known
	}
	ids := &identifiers{all: map[string]bool{}}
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

func (ids *identifiers) addStrings(object cty.Value, configured bool) {
	for _, leaf := range compare.Leaves(object) {
		if leaf.Type() != cty.String || strings.Trim(leaf.AsString(), "/") == "" {
			continue
		}
		text := strings.ToLower(leaf.AsString())
		// A document, such as a job or a policy, is often taken apart before it is sent.
		words := quotedWord().FindAllStringSubmatch(text, -1)
		for _, word := range words {
			ids.add(word[1], false)
		}
		ids.add(text, configured && len(words) == 0)
	}
}

func (ids *identifiers) add(text string, configured bool) {
	ids.all[text] = ids.all[text] || configured
}
