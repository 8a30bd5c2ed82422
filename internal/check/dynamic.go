package check

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/space"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// alwaysOnBlocks finds the dynamic blocks whose condition has no effect: no branch is empty, and
// the content does not look at the element. The inputs that should switch each off are yet to be found.
func alwaysOnBlocks(object *eval.Object) map[*eval.Site]space.Set {
	blocks := map[*eval.Site]space.Set{}
	for site := range object.AllSites() {
		if site.Role != eval.DynamicBlock || usesElement(site, site.Children) {
			continue
		}
		// Branches of different lengths do decide something, unless one is the likes of [0].
		if branches := branchesOf(site.Expr, object.Module); len(branches) > 1 && !slices.ContainsFunc(branches, isEmpty) &&
			(!slices.ContainsFunc(branches, func(b branch) bool { return b.length != branches[0].length }) || slices.ContainsFunc(branches, isMeantAsOff)) {
			blocks[site] = nil
		}
	}
	return blocks
}

func usesElement(block *eval.Site, sites []*eval.Site) bool {
	for _, site := range sites {
		if usesElement(block, site.Children) {
			return true
		}
		if site.Expr == nil {
			continue
		}
		for _, traversal := range site.Expr.Variables() {
			if site.Binder(traversal.RootName()) == block {
				return true
			}
		}
	}
	return false
}

// branch is one collection that an expression can come to. A length that the source does not show is 0.
type branch struct {
	length int
	value  cty.Value
}

func isEmpty(b branch) bool      { return b.length == 0 }
func isMeantAsOff(b branch) bool { return looksOff(b.value) }

func branchesOf(expr hclsyntax.Expression, module *eval.Module) []branch {
	switch expr := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return branchesOf(expr.Expression, module)
	case *hclsyntax.TemplateWrapExpr:
		return branchesOf(expr.Wrapped, module)
	case *hclsyntax.ConditionalExpr:
		const enough = 64
		if branches := branchesOf(expr.TrueResult, module); len(branches) < enough && !slices.ContainsFunc(branches, isEmpty) {
			return append(branches, branchesOf(expr.FalseResult, module)...)
		}
	case *hclsyntax.FunctionCallExpr:
		if slices.Contains([]string{"toset", "tolist", "tomap"}, expr.Name) && len(expr.Args) == 1 {
			return branchesOf(expr.Args[0], module)
		}
	case *hclsyntax.ScopeTraversalExpr:
		if local, length := module.Resolve(expr.Traversal); local != nil && local.Kind == eval.Local && length == len(expr.Traversal) {
			return branchesOf(local.Sites[0].Expr, module)
		}
	case *hclsyntax.ObjectConsExpr:
		return []branch{{length: len(expr.Items), value: cty.DynamicVal}}
	case *hclsyntax.TupleConsExpr:
		value, _ := expr.Value(nil)
		if len(expr.Exprs) == 1 && isCondition(expr.Exprs[0], module) {
			// [on ? 1 : 0] and [var.on] are the same slip.
			return []branch{{1, value}, {1, value}}
		}
		return []branch{{len(expr.Exprs), value}}
	}
	return []branch{{}}
}

func isCondition(expr hclsyntax.Expression, module *eval.Module) bool {
	switch expr := expr.(type) {
	case *hclsyntax.ConditionalExpr:
		return true
	case *hclsyntax.ScopeTraversalExpr:
		object, _ := module.Resolve(expr.Traversal)
		return object != nil && object.Kind == eval.Variable && object.Variable.Type == cty.Bool
	}
	return false
}

// looksOff says whether a collection holds just one zero, false, null or empty string.
func looksOff(collection cty.Value) bool {
	if !collection.IsWhollyKnown() || collection.IsNull() || !collection.CanIterateElements() || collection.LengthInt() != 1 {
		return false
	}
	element := collection.AsValueSlice()[0]
	return element.IsNull() || slices.ContainsFunc([]cty.Value{cty.Zero, cty.False, cty.StringVal(""), cty.StringVal("0")}, element.RawEquals)
}

// noteSwitchedOff keeps the first inputs under which an always-on block was meant to be absent.
func (s *search) noteSwitchedOff(visit eval.Visit, set space.Set) {
	isOff := func(v eval.Visit) bool { return v.Site == visit.Site && looksOff(v.Value.Value) }
	if known, flagged := s.alwaysOn[visit.Site]; flagged && known == nil && isOff(visit) {
		s.alwaysOn[visit.Site] = append(space.Set{}, s.shrink(set, func(smaller space.Set) bool {
			return slices.ContainsFunc(s.evaluate(s.target, smaller).Visits, isOff)
		})...)
	}
}

func (s *search) alwaysOnVerdicts() []verdict {
	var verdicts []verdict
	for site, cause := range s.alwaysOn {
		if cause == nil {
			cause = s.seeds[site]
		}
		verdicts = append(verdicts, verdict{object: s.target, cause: cause, severity: finding.Error, fault: fault{
			faultKey: faultKey{finding.AlwaysOnDynamic, site.Range, site.Path}, site: site, path: site.Path,
			words: []string{fmt.Sprintf("A dynamic block is repeated once for each element of for_each, whatever the element is. "+
				"No branch of this condition is empty, so the %s block is always there. Write [] for the branch that should leave it out.", site.Name)},
		}})
	}
	return verdicts
}
