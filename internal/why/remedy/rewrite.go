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

// expressionWithScope is an HCL expression in a source file, together with the scope in which it is evaluated.
type expressionWithScope struct {
	expr  hclsyntax.Expression
	frame *eval.EvaluationFrame
}

// argumentValueRewriter works out the text edits that give one resource argument a different value. It edits the
// literals that the value comes from, which may be in the resource block, a local value, a module block or a .tfvars
// file.
type argumentValueRewriter struct {
	*fixProposer
	argument *cause.ChangedArgument
}

// editsChangingValue returns the text edits that change a configured value (written) into the value that the remote
// object has (stored). It recurses into lists, maps, and JSON or YAML documents, so that only the literals which differ
// are edited. likeliestExpression is where to look for the configured value first, and may be nil.
func (r argumentValueRewriter) editsChangingValue(written, stored cty.Value, likeliestExpression *expressionWithScope) ([]edit.Edit, error) {
	switch {
	case source.AreEqualAfterTypeConversion(written, stored):
		return nil, nil
	case source.IsKnownMapOrObject(written) && source.IsKnownMapOrObject(stored):
		return r.editsChangingMap(written, stored, r.findLiteralOrConstructorWithValue(written, likeliestExpression))
	case source.IsKnownListTupleOrSet(written) && source.IsKnownListTupleOrSet(stored):
		return r.editsChangingListOrSet(written, stored, r.findLiteralOrConstructorWithValue(written, likeliestExpression))
	}
	if found := r.findLiteralOrConstructorWithValue(written, likeliestExpression); found != nil {
		return r.editsReplacingExpression(found, stored)
	}
	if origin := r.findLiteralInJSONFile(written); origin != nil {
		return r.editsReplacingExpression(&expressionWithScope{expr: &hclsyntax.LiteralValueExpr{SrcRange: origin.At}}, stored)
	}
	// No literal in the configuration has this value. If the value is a JSON or YAML document, it may be built by
	// jsonencode or yamlencode. So parse the configured and the remote document, and look for the literals of their
	// individual fields.
	writtenDocument, storedDocument := spelling.ParseJSONOrYAMLString(written), spelling.ParseJSONOrYAMLString(stored)
	if !writtenDocument.IsNull() && !storedDocument.IsNull() && !source.AreEqualAfterTypeConversion(writtenDocument, storedDocument) {
		return r.editsChangingValue(writtenDocument, storedDocument, nil)
	}
	return nil, r.errorForValueWithoutEditableLiteral()
}

func (r argumentValueRewriter) errorForValueWithoutEditableLiteral() error {
	if slices.ContainsFunc(r.argument.Sources, func(origin *trace.ValueOrigin) bool { return origin.Kind == trace.Outside }) {
		return errValueIsOutside
	}
	return errValueIsComputed
}

func (r argumentValueRewriter) editsReplacingExpression(old *expressionWithScope, value cty.Value) ([]edit.Edit, error) {
	file, err := r.parseFileIfEditable(old.expr.Range().Filename)
	if err != nil {
		return nil, err
	}
	replacement, err := file.ReplaceValue(old.expr.Range(), value)
	return []edit.Edit{replacement}, err
}

// editsChangingMap returns the text edits that change a configured map (written) into the map that the remote object has
// (stored). constructor is the { ... } expression that defines the configured map, or nil if none was found.
func (r argumentValueRewriter) editsChangingMap(written, stored cty.Value, constructor *expressionWithScope) ([]edit.Edit, error) {
	var edits []edit.Edit
	var added []string
	var removed []int
	for _, key := range source.SortedUnionOfKeys(written, stored) {
		old, wanted := source.ElementOrAttributeAtKey(written, key), source.ElementOrAttributeAtKey(stored, key)
		index, item := constructor.objectItemWithKey(key)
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
			inner, err := r.editsChangingValue(old, wanted, item)
			if err != nil {
				return nil, err
			}
			edits = append(edits, inner...)
		}
	}
	resized, err := r.editsAppendingAndRemovingElements(constructor, added, removed)
	return append(edits, resized...), err
}

func mapItemText(key string, value cty.Value) (string, error) {
	name, keyErr := edit.FormatAsHCLObjectKey(key)
	literal, valueErr := edit.FormatValueAsHCLLiteral(value)
	return name + " = " + literal, errors.Join(keyErr, valueErr)
}

// editsChangingListOrSet returns the text edits that change a configured list or set (written) into the one that the
// remote object has (stored). constructor is the [ ... ] expression that defines the configured value, or nil if none
// was found.
func (r argumentValueRewriter) editsChangingListOrSet(written, stored cty.Value, constructor *expressionWithScope) ([]edit.Edit, error) {
	old, wanted := written.AsValueSlice(), stored.AsValueSlice()
	if constructor != nil {
		// Take the configured elements from the [ ... ] expression in the source, so that they are in source order. If
		// Terraform has converted the value to a set, the value itself no longer has that order.
		old = constructor.frame.CachedValueOf(constructor.expr).AsValueSlice()
	}
	// sameAs[i] is the index of the element in the configured list that equals element i of the remote object's list,
	// or -1 if there is no equal element.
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
		return r.editsReorderingListElements(constructor, sameAs)
	}

	// Pair each element that only the remote object has with an element that only the configuration has, and edit the
	// configured element to match. In a list, elements are paired only if they have the same index. In a set, any two
	// can be paired.
	var edits []edit.Edit
	for _, index := range slices.Clone(missing) {
		at := slices.Index(surplus, index)
		if stored.Type().IsSetType() && len(surplus) > 0 {
			at = 0
		}
		if at < 0 {
			continue
		}
		inner, err := r.editsChangingValue(old[surplus[at]], wanted[index], constructor.tupleElementAt(surplus[at]))
		if err != nil {
			return nil, err
		}
		edits = append(edits, inner...)
		sameAs[index] = surplus[at]
		surplus = slices.Delete(surplus, at, at+1)
	}
	resized, err := r.editsInsertingAndRemovingListElements(constructor, stored, sameAs, surplus)
	return append(edits, resized...), err
}

// indexOfEqualElement returns the index of the first element that equals value, ignoring the elements at
// skippedIndexes. It returns -1 if there is none.
func indexOfEqualElement(elements []cty.Value, value cty.Value, skippedIndexes []int) int {
	for i, element := range elements {
		if source.AreEqualAfterTypeConversion(element, value) && !slices.Contains(skippedIndexes, i) {
			return i
		}
	}
	return -1
}

// editsReorderingListElements returns the text edits that reorder the elements of a [ ... ] expression. The element
// that is now at index oldIndexesInNewOrder[i] is moved to index i.
func (r argumentValueRewriter) editsReorderingListElements(constructor *expressionWithScope, oldIndexesInNewOrder []int) ([]edit.Edit, error) {
	if constructor == nil {
		return nil, r.errorForValueWithoutEditableLiteral()
	}
	file, err := r.parseFileIfEditable(constructor.expr.Range().Filename)
	if err != nil {
		return nil, err
	}
	var edits []edit.Edit
	for to, from := range oldIndexesInNewOrder {
		if at := constructor.tupleElementAt(to).expr.Range(); from != to {
			edits = append(edits, edit.Edit{File: file.Name, Start: at.Start.Byte, End: at.End.Byte, Text: file.SourceText(constructor.tupleElementAt(from).expr.Range())})
		}
	}
	return edits, nil
}

// editsInsertingAndRemovingListElements returns the text edits that insert and remove elements in a configured [ ... ]
// expression, so that it matches the remote object's list (stored). configuredIndexes[i] is the index in the expression
// that corresponds to element i of stored, or -1 if that element must be inserted. removedIndexes lists the elements to
// remove from the expression.
func (r argumentValueRewriter) editsInsertingAndRemovingListElements(constructor *expressionWithScope, stored cty.Value, configuredIndexes, removedIndexes []int) ([]edit.Edit, error) {
	var edits []edit.Edit
	var appended []string
	for i, element := range stored.AsValueSlice() {
		if configuredIndexes[i] >= 0 {
			continue
		}
		text, err := edit.FormatValueAsHCLLiteral(element)
		if err != nil {
			return nil, err
		}
		next := slices.IndexFunc(configuredIndexes[i:], func(index int) bool { return index >= 0 })
		if next < 0 || constructor == nil || stored.Type().IsSetType() {
			appended = append(appended, text)
			continue
		}
		file, err := r.parseFileIfEditable(constructor.expr.Range().Filename)
		if err != nil {
			return nil, err
		}
		edits = append(edits, file.InsertElementBefore(constructor.tupleElementAt(configuredIndexes[i+next]).expr, text))
	}
	resized, err := r.editsAppendingAndRemovingElements(constructor, appended, removedIndexes)
	return append(edits, resized...), err
}

func (r argumentValueRewriter) editsAppendingAndRemovingElements(constructor *expressionWithScope, addedSourceTexts []string, removedIndexes []int) ([]edit.Edit, error) {
	if len(addedSourceTexts) == 0 && len(removedIndexes) == 0 {
		return nil, nil
	}
	if constructor == nil {
		return nil, r.errorForValueWithoutEditableLiteral()
	}
	file, err := r.parseFileIfEditable(constructor.expr.Range().Filename)
	if err != nil {
		return nil, err
	}
	edits := file.RemoveElements(constructor.expr, removedIndexes)
	if len(addedSourceTexts) > 0 {
		edits = append(edits, file.AddElements(constructor.expr, addedSourceTexts...)...)
	}
	return edits, nil
}

// findLiteralOrConstructorWithValue finds where a value of the argument is written in the source, as a literal or as a
// [ ... ] or { ... } expression. It tries likeliestExpression first, then the argument's own expression, and then the
// expressions that enclose each literal which the argument depends on. It returns nil if none of them has the value.
func (r argumentValueRewriter) findLiteralOrConstructorWithValue(value cty.Value, likeliestExpression *expressionWithScope) *expressionWithScope {
	if likeliestExpression != nil && r.isLiteralOrConstructorWithValue(*likeliestExpression, value) {
		return likeliestExpression
	}
	places := slices.DeleteFunc(slices.Clone(r.argument.Sources), func(origin *trace.ValueOrigin) bool { return origin.Kind != trace.Literal })
	if own := r.argument.Place.Block.Arguments[r.argument.Place.Name]; own != nil {
		// Start the search at Place.At, which is the source range of the map entry or list element that differs. If
		// that range is outside the argument's expression, start at the whole expression instead.
		at := r.argument.Place.At
		if !own.Expr.Range().Overlaps(at) {
			at = own.Expr.Range()
		}
		places = slices.Insert(places, 0, &trace.ValueOrigin{At: at, Frame: r.argument.Place.Block.Frame})
	}
	for _, place := range places {
		file, err := r.parseFileCached(place.At.Filename)
		if err != nil {
			continue
		}
		for _, node := range slices.Backward(file.SyntaxNodesContainingOffset(place.At.Start.Byte)) {
			if expr, isExpression := node.(hclsyntax.Expression); isExpression && r.isLiteralOrConstructorWithValue(expressionWithScope{expr, place.Frame}, value) {
				return &expressionWithScope{expr, place.Frame}
			}
		}
	}
	return nil
}

// isLiteralOrConstructorWithValue reports whether the candidate expression evaluates to the given value, and can be
// edited in place because it is a literal, a [ ... ] expression or a { ... } expression.
func (r argumentValueRewriter) isLiteralOrConstructorWithValue(candidate expressionWithScope, value cty.Value) bool {
	given := candidate.frame.CachedValueOf(candidate.expr)
	switch expr := candidate.expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		return source.IsKnownMapOrObject(value) && source.AreEqualAfterTypeConversion(given, value)
	case *hclsyntax.TupleConsExpr:
		return source.IsKnownListTupleOrSet(value) && slices.Equal(sortedElementTexts(given), sortedElementTexts(value))
	case *hclsyntax.LiteralValueExpr:
		// Never match a string here. HCL parses a quoted string as a template that contains a LiteralValueExpr for the
		// text between the quotes. An edit must replace the whole template, including the quotes.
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

// sortedElementTexts returns one text for each element of a list, sorted. Two lists give the same result if they have the
// same elements, regardless of order and of type differences such as 5 and "5".
func sortedElementTexts(list cty.Value) (texts []string) {
	if !source.IsKnownListTupleOrSet(list) {
		return nil
	}
	for _, element := range list.AsValueSlice() {
		texts = append(texts, compare.FingerprintOfValue(element))
	}
	slices.Sort(texts)
	return texts
}

// findLiteralInJSONFile looks in JSON files, such as main.tf.json, for a literal that the argument depends on and that
// equals value. It returns the literal's location, or nil if there is none.
func (r argumentValueRewriter) findLiteralInJSONFile(value cty.Value) *trace.ValueOrigin {
	for _, origin := range r.argument.Sources {
		if origin.Kind == trace.Literal && strings.HasSuffix(origin.At.Filename, ".json") && source.AreEqualAfterTypeConversion(origin.Now, value) {
			return origin
		}
	}
	return nil
}

// objectItemWithKey finds the item with the given key in w, which must be an HCL { ... } expression. It returns the item's
// index and the expression for the item's value. That expression is nil if w is nil or has no such item.
func (w *expressionWithScope) objectItemWithKey(key cty.Value) (index int, value *expressionWithScope) {
	if w == nil {
		return 0, nil
	}
	for i, item := range w.expr.(*hclsyntax.ObjectConsExpr).Items {
		if source.AreEqualAfterTypeConversion(w.frame.CachedValueOf(item.KeyExpr), key) {
			return i, &expressionWithScope{item.ValueExpr, w.frame}
		}
	}
	return 0, nil
}

// tupleElementAt returns the element at the given index in w, which must be an HCL [ ... ] expression. It returns nil if w
// is nil.
func (w *expressionWithScope) tupleElementAt(index int) *expressionWithScope {
	if w == nil {
		return nil
	}
	return &expressionWithScope{w.expr.(*hclsyntax.TupleConsExpr).Exprs[index], w.frame}
}
