package funcs

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/go-cty-funcs/filesystem"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval/meter"
)

// maxFileSize is the size in bytes of the largest file that is read. The content of a larger file is treated
// as unknown.
const maxFileSize = 1 << 20

// moduleFolder is the root module's folder, from which Terraform functions such as file() resolve relative paths.
// Reading a missing file gives an unknown value and not an error, because the file may exist by the time that Terraform
// runs the module.
type moduleFolder struct {
	root string
	// readFile, if set, is called to read each file instead of reading it from disk. It takes an absolute path.
	readFile func(name string) (content []byte, exists bool)
}

func (f moduleFolder) fileFunctions() map[string]function.Function {
	return map[string]function.Function{
		"abspath": newStringToStringFunction("path", func(name string) (string, error) { return filepath.ToSlash(f.resolvePath(name)), nil }),
		"file": f.newFileReadingFunction(func(content []byte) (string, error) {
			if !utf8.Valid(content) {
				return "", errors.New("the contents are not valid UTF-8; use filebase64 instead")
			}
			return string(content), nil
		}),
		"filebase64": f.newFileReadingFunction(func(content []byte) (string, error) { return base64.StdEncoding.EncodeToString(content), nil }),
		"fileexists": newFunction(cty.Bool, stringParams("path"), func(args []cty.Value) (cty.Value, error) {
			if _, ok := f.readModuleFile(args[0].AsString()); ok {
				return cty.True, nil
			}
			return cty.UnknownVal(cty.Bool), nil
		}),
		"fileset": newFunction(cty.Set(cty.String), stringParams("path", "pattern"), f.evaluateFileSet),
	}
}

func (f moduleFolder) resolvePath(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(f.root, name)
}

// readModuleFile returns the content of a regular file. It refuses an absolute path outside the root module's folder,
// because such a file is specific to the user's computer and is often a private key.
func (f moduleFolder) readModuleFile(name string) ([]byte, bool) {
	if f.readFile != nil {
		return f.readFile(f.resolvePath(name))
	}
	if filepath.IsAbs(name) && !strings.HasPrefix(f.resolvePath(name), f.root+string(filepath.Separator)) {
		return nil, false
	}
	if info, err := os.Stat(f.resolvePath(name)); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, false
	}
	content, err := os.ReadFile(f.resolvePath(name))
	return content, err == nil
}

func (f moduleFolder) newFileReadingFunction(render func([]byte) (string, error)) function.Function {
	return newFunction(cty.String, stringParams("path"), func(args []cty.Value) (cty.Value, error) {
		content, ok := f.readModuleFile(args[0].AsString())
		if !ok {
			return cty.UnknownVal(cty.String).RefineNotNull(), nil
		}
		text, err := render(content)
		return cty.StringVal(text), err
	})
}

func (f moduleFolder) evaluateFileSet(args []cty.Value) (cty.Value, error) {
	if !filepath.IsAbs(args[0].AsString()) {
		if names, err := filesystem.FileSet(f.root, args[0], args[1]); err == nil && names.LengthInt() > 0 {
			return names, nil
		}
	}
	return cty.UnknownVal(cty.Set(cty.String)), nil
}

func (f moduleFolder) newTemplateFileFunction(templates templateRenderer) function.Function {
	return newFunction(
		cty.DynamicPseudoType,
		[]function.Parameter{stringParams("path")[0], knownValueParam("vars")},
		func(args []cty.Value) (cty.Value, error) {
			source, ok := f.readModuleFile(args[0].AsString())
			if !ok {
				return cty.DynamicVal, nil
			}
			return templates.render(source, args[0].AsString(), args[1])
		},
	)
}

func newTemplateStringFunction(templates templateRenderer) function.Function {
	return newFunction(
		cty.DynamicPseudoType,
		[]function.Parameter{stringParams("template")[0], knownValueParam("vars")},
		func(args []cty.Value) (cty.Value, error) {
			return templates.render([]byte(args[0].AsString()), "template", args[1])
		},
	)
}

// templateRenderer evaluates the templates of templatefile and templatestring, as the installed Terraform or
// OpenTofu would.
type templateRenderer struct {
	functions map[string]function.Function
	engine    EngineRelease
}

func (r templateRenderer) render(source []byte, name string, vars cty.Value) (cty.Value, error) {
	if ty := vars.Type(); !ty.IsMapType() && !ty.IsObjectType() {
		return cty.NilVal, function.NewArgErrorf(1, "invalid vars value: must be a map")
	}
	template, diags := config.ParseTemplate(source, name, hcl.InitialPos)
	if diags.HasErrors() {
		return cty.NilVal, diags
	}
	scope := &hcl.EvalContext{Variables: vars.AsValueMap(), Functions: r.functions}
	for _, traversal := range template.Variables() {
		if _, given := scope.Variables[traversal.RootName()]; !given {
			return cty.NilVal, function.NewArgError(1, fmt.Errorf("vars map does not contain key %q, referenced at %s",
				traversal.RootName(), traversal[0].SourceRange()))
		}
	}
	var used meter.ValueSizeMeter
	scope = used.NewChildEvalContext(scope)
	scope.Functions = FallbacksForMissingFunctions(template, r.functions)
	value, diags := meter.InstrumentWithSizeLimits(template, r.engine.LacksShortCircuitOperators).Value(scope)
	if used.Err != nil {
		return cty.NilVal, meter.ErrTooLarge
	}
	if diags.HasErrors() {
		return cty.NilVal, diags
	}
	return value, nil
}

// FallbacksForMissingFunctions returns an implementation for each function that an expression calls but that is missing
// from table. A name with the core:: prefix, such as core::max, gets the function of the unprefixed name. Any other
// name gets a stub that returns an unknown value.
func FallbacksForMissingFunctions(expr hclsyntax.Expression, table map[string]function.Function) map[string]function.Function {
	missing := map[string]function.Function{}
	for _, call := range FunctionCallsIn(expr) {
		plain, found := table[strings.TrimPrefix(call.Name, "core::")]
		if !found {
			missing[call.Name] = Unknown
		} else if strings.HasPrefix(call.Name, "core::") {
			missing[call.Name] = plain
		}
	}
	return missing
}

// FunctionCallsIn returns every function call in an expression, outermost first.
func FunctionCallsIn(expr hclsyntax.Expression) (calls []*hclsyntax.FunctionCallExpr) {
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
			calls = append(calls, call)
		}
		return nil
	})
	return calls
}
