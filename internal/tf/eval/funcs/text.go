package funcs

import (
	"fmt"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

var texts = map[string]function.Function{
	"endswith":    newStringPredicateFunction("suffix", strings.HasSuffix),
	"replace":     newFunction(cty.String, stringParams("str", "substr", "replace"), terraformReplaceFunction),
	"startswith":  newStringPredicateFunction("prefix", strings.HasPrefix),
	"strcontains": newStringPredicateFunction("substr", strings.Contains),
	"timecmp":     newFunction(cty.Number, stringParams("timestamp_a", "timestamp_b"), terraformTimeCmpFunction),
}

func newStringPredicateFunction(param string, test func(string, string) bool) function.Function {
	return newFunction(cty.Bool, stringParams("str", param), func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	})
}

// terraformReplaceFunction implements Terraform's replace function. A search string between slashes, such as "/a+/", is a
// regular expression.
func terraformReplaceFunction(args []cty.Value) (cty.Value, error) {
	if pattern, ok := regexBetweenSlashes(args[1].AsString()); ok {
		return stdlib.RegexReplace(args[0], cty.StringVal(pattern), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}

func regexBetweenSlashes(text string) (string, bool) {
	if len(text) > 1 && text[0] == '/' && text[len(text)-1] == '/' {
		return text[1 : len(text)-1], true
	}
	return "", false
}

func terraformTimeCmpFunction(args []cty.Value) (cty.Value, error) {
	var times [2]time.Time
	for i := range times {
		parsed, err := time.Parse(time.RFC3339, args[i].AsString())
		if err != nil {
			return cty.NilVal, function.NewArgError(i, fmt.Errorf("not a valid RFC3339 timestamp: %w", err))
		}
		times[i] = parsed
	}
	return cty.NumberIntVal(int64(times[0].Compare(times[1]))), nil
}
