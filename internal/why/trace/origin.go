// Package trace follows a value back through the expressions that make it: through local values, variables, loops,
// functions and module calls, for one instance at a time.
//
// Given an earlier version of the configuration, it follows only what differs from that version, and so finds what has
// made the value change. Without one, it finds everything that the value is made from.
package trace

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Kind is the sort of thing at which a trace ends.
type Kind int

// The kinds of origin.
const (
	// Edited, Added and Removed are places at which the source differs from the earlier version.
	Edited Kind = iota
	Added
	Removed
	// Object is an attribute of a resource instance or of a data source.
	Object
	// AlwaysNew is a call of a function such as timestamp.
	AlwaysNew
	// Literal is a constant in the source or in a variable file.
	Literal
	// File is a file that a function reads.
	File
	// Outside is a value that no file holds, such as that of a -var option, or one that tfwitness cannot evaluate.
	Outside
)

// Origin is one place at which a trace ends. Origins are shared between traces, and must not be changed.
type Origin struct {
	Kind Kind
	At   hcl.Range
	// Holder is the variable, local value or argument whose expression At lies in.
	Holder Holder
	// Now is the value at that place. Then is the one that the earlier version had there, if there is one.
	Now, Then cty.Value
	// EarlierFile is the file in which the earlier version wrote Then.
	EarlierFile string
	// Instance is the address of an Object's instance, and Attribute leads to the part of it that is read.
	Instance  string
	Attribute []cty.Value
	// Name is the name of an AlwaysNew function, or that of a file which was read or edited.
	Name string
	// IsComputed is set for an edited expression that is no constant, so that its values are not plain in the
	// source.
	IsComputed bool
	// IsSecret is set if the value passes through anything that is sensitive, or that is named like a credential.
	IsSecret bool
}

// IsEdit reports whether the origin is a place at which the source differs from the earlier version.
func (o *Origin) IsEdit() bool { return o.Kind == Edited || o.Kind == Added || o.Kind == Removed }

// Holder names something that an expression gives a value to.
type Holder struct {
	// Name is such as var.region, local.tags or cidr_block.
	Name string
	// Owner is the resource block or the module that has it. It is empty for the root module's own values.
	Owner string
	// Keys lead into the objects that the expression constructs.
	Keys []string
	// Input is the address under which history knows the holder, or "".
	Input string
}

func (h Holder) withKey(key string) Holder {
	h.Keys = append(slices.Clip(h.Keys), key)
	return h
}

// union joins lists of origins, and keeps each origin once.
func union(lists ...[]*Origin) []*Origin {
	lists = slices.DeleteFunc(lists, func(list []*Origin) bool { return len(list) == 0 })
	if len(lists) == 1 {
		return lists[0]
	}
	var all []*Origin
	seen := map[*Origin]bool{}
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

// markedSecretIf returns the origins, marked as secret if the condition holds.
func markedSecretIf(isSecret bool, origins []*Origin) []*Origin {
	if !isSecret {
		return origins
	}
	marked := make([]*Origin, len(origins))
	for i, origin := range origins {
		marked[i] = new(*origin)
		marked[i].IsSecret = true
	}
	return marked
}
