package trace

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// haveSameTopLevelSyntax reports whether the current and the earlier expression are the same kind of operation, such as
// two calls of the same function, so that their operands can be compared one by one.
func (t *Tracer) haveSameTopLevelSyntax(p currentAndEarlierExpression) bool {
	if reflect.TypeOf(p.now.expr) != reflect.TypeOf(p.then.expr) {
		return false
	}
	switch now := p.now.expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return isSameTraversal(now.Traversal, p.then.expr.(*hclsyntax.ScopeTraversalExpr).Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return keysAsText(addrs.TraversalStepKeys(now.Traversal)) == keysAsText(addrs.TraversalStepKeys(p.then.expr.(*hclsyntax.RelativeTraversalExpr).Traversal))
	case *hclsyntax.FunctionCallExpr:
		then := p.then.expr.(*hclsyntax.FunctionCallExpr)
		return now.Name == then.Name && len(now.Args) == len(then.Args) && now.ExpandFinal == then.ExpandFinal
	case *hclsyntax.BinaryOpExpr:
		return now.Op == p.then.expr.(*hclsyntax.BinaryOpExpr).Op
	case *hclsyntax.SplatExpr:
		nowKeys, _ := keysAfterSplat(now)
		thenKeys, _ := keysAfterSplat(p.then.expr.(*hclsyntax.SplatExpr))
		return keysAsText(nowKeys) == keysAsText(thenKeys)
	case *hclsyntax.ForExpr:
		then := p.then.expr.(*hclsyntax.ForExpr)
		hasSameClauses := (now.KeyExpr == nil) == (then.KeyExpr == nil) && (now.CondExpr == nil) == (then.CondExpr == nil)
		return hasSameClauses && now.Group == then.Group
	default:
		return len(operandsOf(p.now.expr)) == len(operandsOf(p.then.expr))
	}
}

func isSameTraversal(a, b hcl.Traversal) bool {
	return a.RootName() == b.RootName() && keysAsText(addrs.TraversalStepKeys(a[1:])) == keysAsText(addrs.TraversalStepKeys(b[1:]))
}

// originOfRewrittenExpression describes the edit of an expression that was replaced by a different kind of expression,
// such as a literal by a function call.
func (t *Tracer) originOfRewrittenExpression(p currentAndEarlierExpression) []*ValueOrigin {
	edit := t.originOfEdit(p)
	edit.IsSecret = edit.IsSecret || t.isDerivedFromSecret(t.now, p.now) || t.isDerivedFromSecret(t.then, p.then)
	return []*ValueOrigin{edit}
}

// originOfEdit describes the edit of an expression whose source text differs from the earlier configuration. The edit
// is located at the first line that differs.
func (t *Tracer) originOfEdit(p currentAndEarlierExpression) *ValueOrigin {
	at := p.now.expr.Range()
	at.Start.Line += countCommonLeadingLines(sourceTextAtRange(t.now, at), sourceTextAtRange(t.then, p.then.expr.Range()))
	origin := &ValueOrigin{
		Kind:        Edited,
		At:          at,
		Holder:      p.holder,
		Now:         p.now.valueAtSelectedKeys(),
		Then:        p.then.valueAtSelectedKeys(),
		EarlierFile: p.then.expr.Range().Filename,
	}
	origin.IsSecret = redact.NamesSuggestCredential(p.holder.Keys...)
	origin.IsComputed = len(p.now.expr.Variables())+len(p.then.expr.Variables()) > 0 || containsFunctionCall(p.now.expr) || containsFunctionCall(p.then.expr)
	return origin
}

func containsFunctionCall(expr hclsyntax.Expression) bool {
	return len(funcs.FunctionCallsIn(expr)) > 0
}

// sourceTextAtRange returns the source text in a range. It returns nil for a range in a variable file, because the loaded
// configuration does not keep the text of those files.
func sourceTextAtRange(version *source.EvaluatedConfigVersion, at hcl.Range) []byte {
	if file := version.Tree.Files[at.Filename]; file != nil && at.CanSliceBytes(file.Bytes) {
		return at.SliceBytes(file.Bytes)
	}
	return nil
}

// countCommonLeadingLines counts the leading lines that two texts have in common. It ignores indentation, unless the
// texts differ in nothing else. The last line of text is never counted, so the result is a valid line index in text.
func countCommonLeadingLines(text, other []byte) int {
	lines := bytes.Split(text, []byte("\n"))
	others := bytes.Split(other, []byte("\n"))
	isSameLine := func(a, b []byte) bool { return bytes.Equal(bytes.TrimSpace(a), bytes.TrimSpace(b)) }
	if slices.EqualFunc(lines, others, isSameLine) {
		isSameLine = bytes.Equal
	}
	common := 0
	for common < min(len(lines)-1, len(others)) && isSameLine(lines[common], others[common]) {
		common++
	}
	return common
}

// originOfAdditionOrRemoval describes the edit that added or removed an expression. location is the range of the added
// expression or, for a removal, of the block or object from which it was removed.
func (t *Tracer) originOfAdditionOrRemoval(p currentAndEarlierExpression, location hcl.Range) []*ValueOrigin {
	origin := &ValueOrigin{Kind: Added, At: location, Holder: p.holder, Now: p.now.valueAtSelectedKeys(), Then: p.then.valueAtSelectedKeys()}
	version, written := t.now, p.now
	if !p.now.exists() {
		origin.Kind = Removed
		origin.EarlierFile = p.then.expr.Range().Filename
		version, written = t.then, p.then
	}
	origin.IsComputed = len(written.expr.Variables()) > 0 || containsFunctionCall(written.expr)
	origin.IsSecret = redact.NamesSuggestCredential(p.holder.Keys...) || t.isDerivedFromSecret(version, written)
	return []*ValueOrigin{origin}
}

// isDerivedFromSecret reports whether an expression's value, in the given version of the configuration, is derived from
// anything that is sensitive or is named like a credential.
func (t *Tracer) isDerivedFromSecret(version *source.EvaluatedConfigVersion, s expressionInConfigVersion) bool {
	if t.alone[version] == nil {
		t.alone[version] = New(version, nil)
	}
	return slices.ContainsFunc(
		t.alone[version].traceOriginsWithCache(currentAndEarlierExpression{now: s}),
		func(origin *ValueOrigin) bool { return origin.IsSecret },
	)
}
