package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// inDependencyOrder sorts resources, variables and other declarations so that each comes after its dependencies. If
// there are dependency cycles, it returns an error for the first cycle that it finds.
func inDependencyOrder(declarations []*Declaration) ([]*Declaration, hcl.Diagnostics) {
	var ordered, trail []*Declaration
	done := map[*Declaration]bool{}
	var visit func(*Declaration) hcl.Diagnostics
	visit = func(object *Declaration) hcl.Diagnostics {
		if done[object] {
			return nil
		}
		if start := slices.Index(trail, object); start >= 0 {
			return cycleError(trail[start:])
		}
		trail = append(trail, object)
		for _, need := range object.Needs {
			if diags := visit(need); diags != nil {
				return diags
			}
		}
		done[object] = true
		trail = trail[:len(trail)-1]
		ordered = append(ordered, object)
		return nil
	}
	for _, object := range declarations {
		if diags := visit(object); diags != nil {
			return nil, diags
		}
	}
	return ordered, nil
}

func cycleError(members []*Declaration) hcl.Diagnostics {
	addresses := make([]string, len(members))
	for i, member := range members {
		addresses[i] = member.Address
	}
	return hcl.Diagnostics{{
		Severity: hcl.DiagError,
		Summary:  "Cycle: " + strings.Join(addresses, ", "),
		Detail:   "Each of these refers to the next, and the last to the first, so none has a value.",
		Subject:  &members[0].Range,
	}}
}

// TransitiveDependencies returns every resource, variable and other declaration that this one depends on, directly or
// indirectly. If any of them fails to evaluate, Terraform never evaluates this declaration.
func (o *Declaration) TransitiveDependencies() []*Declaration {
	seen := map[*Declaration]bool{o: true}
	queue := []*Declaration{o}
	for i := 0; i < len(queue); i++ {
		for _, need := range queue[i].Needs {
			if !seen[need] {
				seen[need] = true
				queue = append(queue, need)
			}
		}
	}
	return queue[1:]
}
