package funcs

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfwitness/tfwitness/internal/tf/eval/meter"
)

// tooLarge holds a size check for each Terraform function that could exhaust memory or time in a single call, keyed by
// the function's name. A check predicts from the arguments whether the result would be too large. It runs before the
// function, and only if the function's required arguments are known and not null.
var tooLarge = map[string]func(args []cty.Value) bool{
	"distinct": func(args []cty.Value) bool {
		return stringOrCollectionLength(args[0])*stringOrCollectionLength(args[0]) > maxComparisons
	},
	"matchkeys": func(args []cty.Value) bool {
		return stringOrCollectionLength(args[1])*stringOrCollectionLength(args[2]) > maxComparisons
	},
	"format":     formatResultMayBeTooLarge,
	"formatlist": formatResultMayBeTooLarge,
	"indent":     indentResultMayBeTooLarge,
	"join":       joinResultMayBeTooLarge,
	"regexall": func(args []cty.Value) bool {
		return regexMatchCountMayExceedLimit(args[0].AsString(), args[1].AsString())
	},
	"replace":    replaceResultMayBeTooLarge,
	"setproduct": setProductIsTooLarge,
	"split": func(args []cty.Value) bool {
		return strings.Count(args[1].AsString(), args[0].AsString()) > meter.MaxLength
	},
	"sum":        func(args []cty.Value) bool { return holdsHugeNumber(args[0]) },
	"ceil":       func(args []cty.Value) bool { return meter.IsHugeNumber(args[0]) },
	"floor":      func(args []cty.Value) bool { return meter.IsHugeNumber(args[0]) },
	"range":      func(args []cty.Value) bool { return slices.ContainsFunc(args, meter.IsHugeNumber) },
	"parseint":   func(args []cty.Value) bool { return stringOrCollectionLength(args[0]) > meter.MaxLength },
	"yamldecode": func(args []cty.Value) bool { return yamlAliasesMayExceedSizeLimit(args[0].AsString()) },
}

// maxComparisons limits the work of functions such as distinct, which compare every element with every other.
const maxComparisons = 1_000_000

// withArgumentCheck wraps a cty function so that each call first passes the arguments, without their cty marks, to
// checkArgs. If checkArgs returns an error, the call fails with that error.
func withArgumentCheck(inner function.Function, checkArgs func(args []cty.Value) error) function.Function {
	return function.New(&function.Spec{
		Params: paramsAllowingNullUnknownMarked(inner.Params()...), VarParam: varParamAllowingNullUnknownMarked(inner.VarParam()),
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			unmarked := make([]cty.Value, len(args))
			for i, arg := range args {
				unmarked[i], _ = arg.Unmark()
			}
			if err := checkArgs(unmarked); err != nil {
				return cty.NilVal, err
			}
			return inner.Call(args)
		},
	})
}

// paramsAllowingNullUnknownMarked changes function parameters so that they accept null, unknown and marked arguments. A
// function that wraps another declares such parameters, so that the wrapped function decides how to handle
// those arguments.
func paramsAllowingNullUnknownMarked(params ...function.Parameter) []function.Parameter {
	for i, param := range params {
		params[i] = anyValueParam(param.Name)
		params[i].Type, params[i].AllowMarked = param.Type, true
	}
	return params
}

func varParamAllowingNullUnknownMarked(param *function.Parameter) *function.Parameter {
	if param == nil {
		return nil
	}
	return &paramsAllowingNullUnknownMarked(*param)[0]
}

func withSizeLimit(inner function.Function, isTooLarge func([]cty.Value) bool) function.Function {
	required := len(inner.Params())
	return withArgumentCheck(inner, func(args []cty.Value) error {
		isMissing := func(arg cty.Value) bool { return !arg.IsKnown() || arg.IsNull() }
		if !slices.ContainsFunc(args[:required], isMissing) && isTooLarge(args) {
			return meter.ErrTooLarge
		}
		return nil
	})
}

// stringOrCollectionLength returns the number of bytes in a string or the number of elements in a collection, and 0 for
// anything else.
func stringOrCollectionLength(value cty.Value) float64 {
	switch {
	case !value.IsKnown() || value.IsNull():
	case value.Type() == cty.String:
		return float64(len(value.AsString()))
	case value.CanIterateElements():
		return float64(value.LengthInt())
	}
	return 0
}

func holdsHugeNumber(value cty.Value) bool {
	value, _ = value.UnmarkDeep()
	for _, part := range cty.DeepValues(value) {
		if meter.IsHugeNumber(part) {
			return true
		}
	}
	return false
}

var formatVerb = regexp.MustCompile(`%[-+# 0]*(\d*)(?:\.(\d*))?(?:\[\d+\])?(.)`)

// formatResultMayBeTooLarge reports whether a call to format or formatlist may produce too much text. It assumes the
// worst case: that every placeholder such as %s prints the largest argument, and that the format is applied once for
// each element of the longest list.
func formatResultMayBeTooLarge(args []cty.Value) bool {
	var largest, textLength float64
	rows := 1.0
	for _, arg := range args[1:] {
		largest = max(largest, float64(meter.DeepValueSize(arg)*meter.BytesPerElement))
		if arg.Type().IsPrimitiveType() {
			textLength += stringOrCollectionLength(arg)
		} else {
			rows = max(rows, stringOrCollectionLength(arg))
		}
	}
	template := args[0].AsString()
	total := (float64(len(template)) + textLength) * rows
	for _, verb := range formatVerb.FindAllStringSubmatch(template, -1) {
		width, _ := strconv.ParseFloat(verb[1], 64)
		precision, _ := strconv.ParseFloat(verb[2], 64)
		total += (width+precision)*rows + largest
		if strings.ContainsAny(verb[3], "bdoxXeEfgG") && slices.ContainsFunc(args[1:], holdsHugeNumber) {
			return true
		}
	}
	return total > meter.MaxText
}

func indentResultMayBeTooLarge(args []cty.Value) bool {
	spaces, _ := args[0].AsBigFloat().Float64()
	return spaces*float64(1+strings.Count(args[1].AsString(), "\n")) > meter.MaxText
}

func joinResultMayBeTooLarge(args []cty.Value) bool {
	elements := 0.0
	for _, list := range args[1:] {
		elements += stringOrCollectionLength(list)
	}
	return elements*stringOrCollectionLength(args[0]) > meter.MaxText
}

func regexMatchCountMayExceedLimit(pattern, text string) bool {
	if len(text) <= meter.MaxLength {
		return false
	}
	compiled, err := regexp.Compile(pattern)
	return err == nil && len(compiled.FindAllStringIndex(text, meter.MaxLength+1)) > meter.MaxLength
}

func replaceResultMayBeTooLarge(args []cty.Value) bool {
	text := args[0].AsString()
	search := args[1].AsString()
	replacement := args[2].AsString()
	pattern, isPattern := regexBetweenSlashes(search)
	if !isPattern {
		return float64(strings.Count(text, search))*float64(len(replacement)) > meter.MaxText
	}
	// Estimate how much text the capture group references, such as $1, in the replacement string of replace() can add.
	// In the worst case, each reference adds one more copy of the whole input.
	repeated := float64(len(text)) * float64(strings.Count(replacement, "$"))
	if float64(len(text)+1)*float64(len(replacement))+repeated <= meter.MaxText {
		return false
	}
	return regexMatchCountMayExceedLimit(pattern, text) || meter.MaxLength*float64(len(replacement))+repeated > meter.MaxText
}

func setProductIsTooLarge(args []cty.Value) bool {
	combinations := 1.0
	for _, arg := range args {
		combinations *= stringOrCollectionLength(arg)
	}
	return combinations > meter.MaxLength
}

var (
	yamlAnchor = regexp.MustCompile(`(?:^|[\s\[{,])&[^\s\[\]{},]+`)
	yamlAlias  = regexp.MustCompile(`(?:^|[\s\[{,])\*[^\s\[\]{},]+`)
)

// yamlAliasesMayExceedSizeLimit reports whether expanding the aliases (*name) in a YAML document might produce too
// large a value. It estimates the size without parsing the document, by assuming the worst case. Every alias between
// one anchor (&name) and the next is assumed to be part of the first anchor's value, and to refer to the largest value
// so far.
func yamlAliasesMayExceedSizeLimit(document string) bool {
	largest := 1.0
	for _, section := range yamlAnchor.Split(document, -1)[1:] {
		aliases := float64(len(yamlAlias.FindAllStringIndex(section, -1)))
		largest = math.Max(largest, 1+aliases*largest)
	}
	return largest > meter.MaxSize
}
