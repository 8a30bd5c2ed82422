// Package funcs implements the functions of the Terraform language.
//
// A function whose result cannot be told from the source, such as timestamp, is left out. The evaluator treats a
// call to any function that is not here as an unknown value.
package funcs

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"maps"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/go-cty-funcs/filesystem"
	"github.com/hashicorp/go-cty-funcs/uuid"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// LanguageFunctions returns the functions of the Terraform language by name. Those that read files resolve relative
// paths from root.
func LanguageFunctions(root string, engine EngineRelease) map[string]function.Function {
	return buildLanguageFunctionTable(moduleFolder{root: root}, engine)
}

func buildLanguageFunctionTable(files moduleFolder, engine EngineRelease) map[string]function.Function {
	table := map[string]function.Function{}
	for _, group := range []map[string]function.Function{fromLibraries, collections, texts, encodings, networks, control, sensitivity, newTableOfConvertAndAssumeFunctions()} {
		maps.Copy(table, group)
	}
	for name, isTooLarge := range tooLarge {
		table[name] = withSizeLimit(table[name], isTooLarge)
	}
	engine.restrictFunctionsToThisVersion(table)
	maps.Copy(table, files.fileFunctions())
	for name, digest := range digests {
		table[name] = newStringToStringFunction("str", func(text string) (string, error) { return digest.hashAndEncode([]byte(text)), nil })
		table["file"+name] = files.newFileReadingFunction(func(content []byte) (string, error) { return digest.hashAndEncode(content), nil })
	}
	// Give templates a copy of the function table before templatefile and templatestring are added to it. A template
	// then cannot render another template, which rules out endless recursion.
	templates := templateRenderer{functions: maps.Clone(table), engine: engine}
	table["templatefile"] = files.newTemplateFileFunction(templates)
	table["templatestring"] = newTemplateStringFunction(templates)
	return table
}

var fromLibraries = map[string]function.Function{
	"abs":             stdlib.AbsoluteFunc,
	"basename":        filesystem.BasenameFunc,
	"ceil":            stdlib.CeilFunc,
	"chomp":           stdlib.ChompFunc,
	"chunklist":       stdlib.ChunklistFunc,
	"coalescelist":    stdlib.CoalesceListFunc,
	"compact":         stdlib.CompactFunc,
	"concat":          stdlib.ConcatFunc,
	"contains":        stdlib.ContainsFunc,
	"csvdecode":       stdlib.CSVDecodeFunc,
	"dirname":         filesystem.DirnameFunc,
	"distinct":        stdlib.DistinctFunc,
	"element":         stdlib.ElementFunc,
	"flatten":         stdlib.FlattenFunc,
	"floor":           stdlib.FloorFunc,
	"format":          stdlib.FormatFunc,
	"formatdate":      stdlib.FormatDateFunc,
	"formatlist":      stdlib.FormatListFunc,
	"indent":          stdlib.IndentFunc,
	"join":            stdlib.JoinFunc,
	"jsondecode":      stdlib.JSONDecodeFunc,
	"jsonencode":      stdlib.JSONEncodeFunc,
	"keys":            stdlib.KeysFunc,
	"log":             stdlib.LogFunc,
	"lower":           stdlib.LowerFunc,
	"max":             stdlib.MaxFunc,
	"merge":           stdlib.MergeFunc,
	"min":             stdlib.MinFunc,
	"parseint":        stdlib.ParseIntFunc,
	"pathexpand":      filesystem.PathExpandFunc,
	"pow":             stdlib.PowFunc,
	"range":           stdlib.RangeFunc,
	"regex":           stdlib.RegexFunc,
	"regexall":        stdlib.RegexAllFunc,
	"reverse":         stdlib.ReverseListFunc,
	"setintersection": stdlib.SetIntersectionFunc,
	"setproduct":      stdlib.SetProductFunc,
	"setsubtract":     stdlib.SetSubtractFunc,
	"setunion":        stdlib.SetUnionFunc,
	"signum":          stdlib.SignumFunc,
	"slice":           stdlib.SliceFunc,
	"sort":            stdlib.SortFunc,
	"split":           stdlib.SplitFunc,
	"strrev":          stdlib.ReverseFunc,
	"substr":          stdlib.SubstrFunc,
	"timeadd":         stdlib.TimeAddFunc,
	"title":           stdlib.TitleFunc,
	"tobool":          stdlib.MakeToFunc(cty.Bool),
	"tolist":          withElementMarksPreserved(stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType))),
	"tomap":           withElementMarksPreserved(stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType))),
	"tonumber":        stdlib.MakeToFunc(cty.Number),
	"toset":           stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
	"tostring":        stdlib.MakeToFunc(cty.String),
	"trim":            stdlib.TrimFunc,
	"trimprefix":      stdlib.TrimPrefixFunc,
	"trimspace":       stdlib.TrimSpaceFunc,
	"trimsuffix":      stdlib.TrimSuffixFunc,
	"upper":           stdlib.UpperFunc,
	"uuidv5":          uuid.V5Func,
	"values":          stdlib.ValuesFunc,
	"yamldecode":      yaml.YAMLDecodeFunc,
	"yamlencode":      yaml.YAMLEncodeFunc,
	"zipmap":          stdlib.ZipmapFunc,
}

type hashAlgorithmAndEncoding struct {
	hash   func() hash.Hash
	encode func([]byte) string
}

var digests = map[string]hashAlgorithmAndEncoding{
	"md5":          {md5.New, hex.EncodeToString},
	"sha1":         {sha1.New, hex.EncodeToString},
	"sha256":       {sha256.New, hex.EncodeToString},
	"sha512":       {sha512.New, hex.EncodeToString},
	"base64sha256": {sha256.New, base64.StdEncoding.EncodeToString},
	"base64sha512": {sha512.New, base64.StdEncoding.EncodeToString},
}

func (d hashAlgorithmAndEncoding) hashAndEncode(content []byte) string {
	state := d.hash()
	state.Write(content)
	return d.encode(state.Sum(nil))
}

// newFunction builds a cty function with a fixed result type.
func newFunction(result cty.Type, params []function.Parameter, body func(args []cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		Params: params,
		Type:   function.StaticReturnType(result),
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return body(args) },
	})
}

func stringParams(names ...string) []function.Parameter {
	params := make([]function.Parameter, len(names))
	for i, name := range names {
		params[i] = function.Parameter{Name: name, Type: cty.String}
	}
	return params
}

func newStringToStringFunction(param string, body func(string) (string, error)) function.Function {
	return newFunction(cty.String, stringParams(param), func(args []cty.Value) (cty.Value, error) {
		text, err := body(args[0].AsString())
		return cty.StringVal(text), err
	})
}

// anyValueParam returns a function parameter that accepts a value of any type, even a null or unknown one.
func anyValueParam(name string) function.Parameter {
	return function.Parameter{Name: name, Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true}
}

// IsUnimplementedBuiltInFunction reports whether a function exists in Terraform but is deliberately not implemented
// here, such as timestamp or a provider's function.
func IsUnimplementedBuiltInFunction(name string) bool {
	return strings.Contains(name, "::") || slices.Contains([]string{"bcrypt", "plantimestamp", "rsadecrypt", "timestamp", "type", "uuid"}, name)
}

// SuggestFunctionName returns the function that was probably meant by an unknown function name, or "" if there is none.
// It suggests a function in table whose name differs by one character. For list and map, which Terraform has removed,
// it suggests tolist and tomap.
func SuggestFunctionName(name string, table map[string]function.Function) string {
	if name == "list" || name == "map" {
		return "to" + name
	}
	for _, known := range slices.Sorted(maps.Keys(table)) {
		if levenshtein.Distance(name, known, nil) == 1 {
			return known
		}
	}
	return ""
}
