// Package trace finds where a value in a Terraform configuration comes from. For one resource instance at a time, it
// follows the value back through local values, variables, for expressions, function calls and module calls.
//
// If it is also given an earlier version of the configuration, it follows only the parts that differ from that version,
// and so finds what made the value change. Otherwise it finds every input of the value.
package trace

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/zclconf/go-cty/cty"
)

// OriginKind says what sort of place a value comes from, such as a literal, a file or an attribute of another resource.
type OriginKind int

// These are the sorts of place that a traced value can come from.
const (
	// Edited, Added and Removed mean that the expression was changed, added or removed since the earlier version
	// of the configuration.
	Edited OriginKind = iota
	Added
	Removed
	// Object means that the value comes from an attribute of a resource instance or of a data source.
	Object
	// AlwaysNew means that the value comes from a function that gives a new result on every run, such as timestamp().
	AlwaysNew
	// Literal means that the value comes from a constant in a configuration file or a .tfvars file.
	Literal
	// File means that the value comes from a file that is read by a function such as file() or templatefile().
	File
	// Outside means that the value comes from outside the configuration's files, as with a -var option, or from an
	// expression that tfwitness cannot evaluate.
	Outside
)

// ValueOrigin is one place that a traced value ultimately comes from, such as a literal or an edited expression. The tracer
// caches and shares these, so callers must not modify them.
type ValueOrigin struct {
	Kind OriginKind
	At   hcl.Range
	// Frame is the evaluation scope of the literal that the value comes from, and is set only if Kind is Literal. It
	// can be used to evaluate the expressions that enclose the literal.
	Frame *eval.EvaluationFrame
	// Holder names the variable, local value or resource argument in whose definition the value was found, such
	// as local.tags.
	Holder VariableOrArgumentName
	// Now is the expression's value in the current configuration. Then is its value in the earlier configuration, if
	// there is one.
	Now, Then cty.Value
	// EarlierFile is the file that contained the expression in the earlier version of the configuration.
	EarlierFile string
	// Instance and Attribute are set if the value comes from a resource or a data source. Instance is its address, and
	// Attribute is the path of the referenced attribute.
	Instance  string
	Attribute []cty.Value
	// Name is the function's name if the value comes from a function such as timestamp(). It is the file's name if the
	// value comes from a file that a function reads.
	Name string
	// IsComputed is set if an edited expression contains a reference or a function call. Its old and new values then
	// cannot simply be read in the source code.
	IsComputed bool
	// IsSecret is set if the value is derived from, or passed through, anything that is sensitive or is named
	// like a credential.
	IsSecret bool
}

// IsEdit reports whether the value comes from an expression that was edited, added or removed since the earlier version
// of the configuration.
func (o *ValueOrigin) IsEdit() bool { return o.Kind == Edited || o.Kind == Added || o.Kind == Removed }

// VariableOrArgumentName names the variable, local value, output or argument that an expression is assigned to.
type VariableOrArgumentName struct {
	// Name is the name within its module or resource, for example "var.region", "local.tags" or "cidr_block".
	Name string
	// Owner is the address of the resource block or module that Name belongs to. It is empty for the variables and
	// local values of the root module.
	Owner string
	// Keys is the path from the named variable or argument down to the expression. For the expression "prod" in tags =
	// { env = "prod" }, Name is "tags" and Keys is ["env"]. A list index is stored with its brackets, as in "[1]".
	Keys []string
	// Input is the full address of this variable or local value, such as module.vpc.local.tags. It is used to look up
	// the hash that tfwitness recorded for the value at the last apply. It is empty for a resource's argument.
	Input string
}

func (h VariableOrArgumentName) withObjectKeyAppended(key string) VariableOrArgumentName {
	h.Keys = append(slices.Clip(h.Keys), key)
	return h
}

// unionOfOrigins joins lists of origins, and keeps each origin once.
func unionOfOrigins(lists ...[]*ValueOrigin) []*ValueOrigin {
	lists = slices.DeleteFunc(lists, func(list []*ValueOrigin) bool { return len(list) == 0 })
	if len(lists) == 1 {
		return lists[0]
	}
	var all []*ValueOrigin
	seen := map[*ValueOrigin]bool{}
	for _, list := range lists {
		for _, origin := range list {
			if !seen[origin] {
				seen[origin] = true
				all = append(all, origin)
			}
		}
	}
	return all
}

// markOriginsSecretIf returns the given origins with their IsSecret field set if isSecret is true. Otherwise it returns
// them unchanged.
func markOriginsSecretIf(isSecret bool, origins []*ValueOrigin) []*ValueOrigin {
	if !isSecret {
		return origins
	}
	marked := make([]*ValueOrigin, len(origins))
	for i, origin := range origins {
		marked[i] = new(*origin)
		marked[i].IsSecret = true
	}
	return marked
}
