package remedy

import (
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/why/cause"
	"github.com/tfwitness/tfwitness/internal/why/source"
	"github.com/tfwitness/tfwitness/internal/why/trace"
)

var (
	errValueIsComputed = errors.New("the value is computed by an expression, so no single literal holds it. Change the expression so that it gives the stored value")
	errValueIsOutside  = errors.New("the value comes from an option or from the environment, and not from a file. Change it there")
)

// writtenExpression is an expression in a file, with the frame in which it is evaluated.
type writtenExpression struct {
	expr  hclsyntax.Expression
	frame *eval.EvaluationFrame
}

// valueRewriter changes the places where the user wrote the value of one argument, so that they give another value.
// Those places may be in the resource's block, in a local value, in a module call or in a variable file.
type valueRewriter struct {
	*fixProposer
	argument *cause.ChangedArgument
}

// rewrite returns the edits that turn a value, or a part of one, into the stored value. It descends into lists, maps and
// documents, so that only the literals which differ are touched. near is the expression that most likely holds the value,
// and may be nil.
func (r valueRewriter) rewrite(written, stored cty.Value, near *writtenExpression) ([]edit.Edit, error) {
	switch {
	case source.AreEqualAfterTypeConversion(written, stored):
		return nil, nil
	case source.IsKnownMapOrObject(written) && source.IsKnownMapOrObject(stored):
		return r.rewriteMap(written, stored, r.findExpression(written, near))
	case source.IsKnownListTupleOrSet(written) && source.IsKnownListTupleOrSet(stored):
		return r.rewriteList(written, stored, r.findExpression(written, near))
	}
	if found := r.findExpression(written, near); found != nil {
		return r.replace(found, stored)
	}
	if origin := r.findLiteralInJSONFile(written); origin != nil {
		return r.replace(&writtenExpression{expr: &hclsyntax.LiteralValueExpr{SrcRange: origin.At}}, stored)
	}
	// The configured string is no literal. If it is a JSON or YAML document, it may come from jsonencode or yamlencode,
	// whose argument has a literal for each member.
	writtenDocument, storedDocument := spelling.ParseJSONOrYAMLString(written), spelling.ParseJSONOrYAMLString(stored)
	if !writtenDocument.IsNull() && !storedDocument.IsNull() && !source.AreEqualAfterTypeConversion(writtenDocument, storedDocument) {
		return r.rewrite(writtenDocument, storedDocument, nil)
	}
	return nil, r.whyNoLiteralHoldsValue()
}

func (r valueRewriter) whyNoLiteralHoldsValue() error {
	if slices.ContainsFunc(r.argument.Sources, func(origin *trace.ValueOrigin) bool { return origin.Kind == trace.Outside }) {
		return errValueIsOutside
	}
	return errValueIsComputed
}

func (r valueRewriter) replace(old *writtenExpression, value cty.Value) ([]edit.Edit, error) {
	file, err := r.editableFile(old.expr.Range().Filename)
	if err != nil {
		return nil, err
	}
	replacement, err := file.ReplaceValue(old.expr.Range(), value)
	return []edit.Edit{replacement}, err
}

// rewriteMap takes the object constructor that gives the written map, which is nil if there is none.
func (r valueRewriter) rewriteMap(written, stored cty.Value, constructor *writtenExpression) ([]edit.Edit, error) {
	var edits []edit.Edit
	var added []string
	var removed []int
	for _, key := range source.SortedUnionOfKeys(written, stored) {
		old, wanted := source.ElementOrAttributeAtKey(written, key), source.ElementOrAttributeAtKey(stored, key)
		index, item := constructor.itemWithKey(key)
		switch {
		case old.IsNull() && wanted.IsNull():
		case old.IsNull() && item == nil:
			text, err := mapItemText(key.AsString(), wanted)
			if err != nil {
				return nil, err
			}
			added = append(added, text)
		case wanted.IsNull():
			removed = append(removed, index)
		default:
			inner, err := r.rewrite(old, wanted, item)
			if err != nil {
				return nil, err
			}
			edits = append(edits, inner...)
		}
	}
	resized, err := r.addAndRemoveElements(constructor, added, removed)
	return append(edits, resized...), err
}

func mapItemText(key string, value cty.Value) (string, error) {
	name, keyErr := edit.ObjectKey(key)
	literal, valueErr := edit.Literal(value)
	return name + " = " + literal, errors.Join(keyErr, valueErr)
}

// rewriteList takes the tuple constructor that gives the written list or set, which is nil if there is none.
func (r valueRewriter) rewriteList(written, stored cty.Value, constructor *writtenExpression) ([]edit.Edit, error) {
	old, wanted := written.AsValueSlice(), stored.AsValueSlice()
	if constructor != nil {
		// A set has lost the order in which its elements are written.
		old = constructor.frame.CachedValueOf(constructor.expr).AsValueSlice()
	}
	// sameAs holds, for each stored element, the index of the written element that has the same value, or -1.
	sameAs := make([]int, len(wanted))
	var missing, surplus []int
	for i, element := range wanted {
		sameAs[i] = indexOfEqualElement(old, element, sameAs[:i])
		if sameAs[i] < 0 {
			missing = append(missing, i)
		}
	}
	for i := range old {
		if !slices.Contains(sameAs, i) {
			surplus = append(surplus, i)
		}
	}
	if len(missing) == 0 && len(surplus) == 0 {
		return r.reorderElements(constructor, sameAs)
	}

	// An element that only the stored list has is taken for a changed form of one that only the written list has: of any
	// such element in a set, and of the one at the same index in a list.
	var edits []edit.Edit
	for _, index := range slices.Clone(missing) {
		at := slices.Index(surplus, index)
		if stored.Type().IsSetType() && len(surplus) > 0 {
			at = 0
		}
		if at < 0 {
			continue
		}
		inner, err := r.rewrite(old[surplus[at]], wanted[index], constructor.elementAt(surplus[at]))
		if err != nil {
			return nil, err
		}
		edits = append(edits, inner...)
		sameAs[index] = surplus[at]
		surplus = slices.Delete(surplus, at, at+1)
	}
	resized, err := r.insertAndRemoveElements(constructor, stored, sameAs, surplus)
	return append(edits, resized...), err
}

// indexOfEqualElement returns the index of the first element with a value, passing over the indexes that are taken.
// It returns -1 if there is none.
func indexOfEqualElement(elements []cty.Value, value cty.Value, taken []int) int {
	for i, element := range elements {
		if source.AreEqualAfterTypeConversion(element, value) && !slices.Contains(taken, i) {
			return i
		}
	}
	return -1
}

// reorderElements exchanges the source texts of a list's elements. order holds the present index of each element that
// is wanted.
func (r valueRewriter) reorderElements(constructor *writtenExpression, order []int) ([]edit.Edit, error) {
	if constructor == nil {
		return nil, r.whyNoLiteralHoldsValue()
	}
	file, err := r.editableFile(constructor.expr.Range().Filename)
	if err != nil {
		return nil, err
	}
	var edits []edit.Edit
	for to, from := range order {
		if at := constructor.elementAt(to).expr.Range(); from != to {
			edits = append(edits, edit.Edit{File: file.Name, Start: at.Start.Byte, End: at.End.Byte, Text: file.SourceText(constructor.elementAt(from).expr.Range())})
		}
	}
	return edits, nil
}

// insertAndRemoveElements makes a written list as long as the stored one. sameAs holds, for each stored element, the
// index of its written counterpart, or -1 if it has to be inserted. surplus holds the indexes of the written elements
// that have to go.
func (r valueRewriter) insertAndRemoveElements(constructor *writtenExpression, stored cty.Value, sameAs, surplus []int) ([]edit.Edit, error) {
	var edits []edit.Edit
	var appended []string
	for i, element := range stored.AsValueSlice() {
		if sameAs[i] >= 0 {
			continue
		}
		text, err := edit.Literal(element)
		if err != nil {
			return nil, err
		}
		next := slices.IndexFunc(sameAs[i:], func(index int) bool { return index >= 0 })
		if next < 0 || constructor == nil || stored.Type().IsSetType() {
			appended = append(appended, text)
			continue
		}
		file, err := r.editableFile(constructor.expr.Range().Filename)
		if err != nil {
			return nil, err
		}
		edits = append(edits, file.InsertElementBefore(constructor.elementAt(sameAs[i+next]).expr, text))
	}
	resized, err := r.addAndRemoveElements(constructor, appended, surplus)
	return append(edits, resized...), err
}

func (r valueRewriter) addAndRemoveElements(constructor *writtenExpression, added []string, removedIndexes []int) ([]edit.Edit, error) {
	if len(added) == 0 && len(removedIndexes) == 0 {
		return nil, nil
	}
	if constructor == nil {
		return nil, r.whyNoLiteralHoldsValue()
	}
	file, err := r.editableFile(constructor.expr.Range().Filename)
	if err != nil {
		return nil, err
	}
	edits := file.RemoveElements(constructor.expr, removedIndexes)
	if len(added) > 0 {
		edits = append(edits, file.AddElements(constructor.expr, added...)...)
	}
	return edits, nil
}

// findExpression returns the literal, or the list or object that is written out, which gives a value to the argument.
// It looks at near first, then at the argument's own expression, and then around each literal that the argument is made
// from. It returns nil if there is none.
func (r valueRewriter) findExpression(value cty.Value, near *writtenExpression) *writtenExpression {
	if near != nil && r.spellsOutValue(*near, value) {
		return near
	}
	places := slices.DeleteFunc(slices.Clone(r.argument.Sources), func(origin *trace.ValueOrigin) bool { return origin.Kind != trace.Literal })
	if own := r.argument.Place.Block.Arguments[r.argument.Place.Name]; own != nil {
		// The place of the argument is the key or the element that differs, as far as the argument is written out.
		at := r.argument.Place.At
		if !own.Expr.Range().Overlaps(at) {
			at = own.Expr.Range()
		}
		places = slices.Insert(places, 0, &trace.ValueOrigin{At: at, Frame: r.argument.Place.Block.Frame})
	}
	for _, place := range places {
		file, err := r.parsedFile(place.At.Filename)
		if err != nil {
			continue
		}
		for _, node := range slices.Backward(file.NodesAround(place.At.Start.Byte)) {
			if expr, isExpression := node.(hclsyntax.Expression); isExpression && r.spellsOutValue(writtenExpression{expr, place.Frame}, value) {
				return &writtenExpression{expr, place.Frame}
			}
		}
	}
	return nil
}

// spellsOutValue reports whether an expression is a literal, or a list or an object that is written out, and gives a value.
func (r valueRewriter) spellsOutValue(candidate writtenExpression, value cty.Value) bool {
	given := candidate.frame.CachedValueOf(candidate.expr)
	switch expr := candidate.expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		return source.IsKnownMapOrObject(value) && source.AreEqualAfterTypeConversion(given, value)
	case *hclsyntax.TupleConsExpr:
		return source.IsKnownListTupleOrSet(value) && compare.FingerprintOfValue(asSet(given)) == compare.FingerprintOfValue(asSet(value))
	case *hclsyntax.LiteralValueExpr:
		// The text between the quotes of a string is such an expression too. It is the whole string that has to be
		// replaced.
		return expr.Val.Type() != cty.String && source.AreEqualAfterTypeConversion(given, value)
	case *hclsyntax.TemplateExpr:
		isInterpolation := func(part hclsyntax.Expression) bool {
			_, isText := part.(*hclsyntax.LiteralValueExpr)
			return !isText
		}
		return !slices.ContainsFunc(expr.Parts, isInterpolation) && source.AreEqualAfterTypeConversion(given, value)
	case *hclsyntax.UnaryOpExpr:
		_, isConstant := config.ConstantValue(expr)
		return isConstant && source.AreEqualAfterTypeConversion(given, value)
	default:
		return false
	}
}

// asSet returns a value that is the same for two lists with the same elements in any order, and of any primitive type.
func asSet(list cty.Value) cty.Value {
	var texts []string
	for _, leaf := range compare.PrimitiveLeaves(list) {
		texts = append(texts, compare.PrimitiveAsString(leaf))
	}
	slices.Sort(texts)
	return cty.StringVal(strings.Join(texts, "\x00"))
}

// findLiteralInJSONFile returns the place in a file of the JSON syntax that gives a value to the argument, or nil.
func (r valueRewriter) findLiteralInJSONFile(value cty.Value) *trace.ValueOrigin {
	for _, origin := range r.argument.Sources {
		if origin.Kind == trace.Literal && strings.HasSuffix(origin.At.Filename, ".json") && source.AreEqualAfterTypeConversion(origin.Now, value) {
			return origin
		}
	}
	return nil
}

// itemWithKey returns the index and the value's expression of the item with a key, in an object that is written out.
// It returns nil if w is nil, or has no such item.
func (w *writtenExpression) itemWithKey(key cty.Value) (index int, value *writtenExpression) {
	if w == nil {
		return 0, nil
	}
	for i, item := range w.expr.(*hclsyntax.ObjectConsExpr).Items {
		if source.AreEqualAfterTypeConversion(w.frame.CachedValueOf(item.KeyExpr), key) {
			return i, &writtenExpression{item.ValueExpr, w.frame}
		}
	}
	return 0, nil
}

// elementAt returns the expression of one element of a list that is written out. It returns nil if w is nil.
func (w *writtenExpression) elementAt(index int) *writtenExpression {
	if w == nil {
		return nil
	}
	return &writtenExpression{w.expr.(*hclsyntax.TupleConsExpr).Exprs[index], w.frame}
}
