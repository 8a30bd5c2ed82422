package remedy

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/why/cause"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// keyAttributes lists the attribute names to try, in order, as the for_each key when a count over a list of objects is
// converted to for_each.
var keyAttributes = []string{"name", "key", "id"}

// countToForEachConversion rewrites the blocks of one module that have `count = length(LIST)` to use for_each over LIST
// instead. All the blocks whose count uses the same list are converted together, because they usually refer to each
// other by index.
type countToForEachConversion struct {
	*fixProposer
	frame *eval.EvaluationFrame
	// list is the source text of LIST in `count = length(LIST)`, such as "var.names". keys holds the for_each key that
	// each element of that list will get.
	list string
	keys []string
	// keyAttribute is the attribute, such as "name", whose value becomes the for_each key of each object in the list.
	// It is empty for a list of strings, where each string is its own key.
	keyAttribute string
	// blocks holds the resource, data and module blocks that are being converted from count to for_each. The map key is
	// the block's address within its module.
	blocks map[string]*hclsyntax.Block
}

// proposeConvertingCountToForEach proposes a fix that converts count to for_each, so that editing a list no longer
// shifts values between instances. The fix also adds a moved block for each existing instance, and updates the
// references to the instances.
func (p *fixProposer) proposeConvertingCountToForEach(c *cause.Cause) []*Fix {
	fix := &Fix{Cause: c, Action: "turn count into for_each, with moved blocks", Safety: finding.UnsafeFix}
	conversion := &countToForEachConversion{fixProposer: p, frame: p.Current.World.FrameOfModuleInstance(c.CountedIn), blocks: map[string]*hclsyntax.Block{}}
	if fix.Obstacle = conversion.addConversionEditsToFix(fix); fix.Obstacle != nil {
		fix.Edits = nil
	}
	return []*Fix{fix}
}

func (v *countToForEachConversion) addConversionEditsToFix(fix *Fix) error {
	file, counted, err := v.findBlockInEditableFile(fix.Cause.Count)
	if err != nil {
		return err
	}
	list := listWhoseLengthIsBlockCount(counted)
	if list == nil {
		return errors.New("the count is not simply the length of a list")
	}
	v.list = file.SourceText(list.Range())
	if err := v.chooseForEachKeysOfListElements(v.frame.CachedValueOf(list)); err != nil {
		return err
	}
	files, err := v.filesOfModule()
	if err != nil {
		return err
	}
	v.findConvertibleBlocks(files)
	if v.blocks[blockAddress(counted)] == nil {
		return errors.New("the block uses count.index for more than picking its element of the list")
	}
	for _, file := range files {
		edits := v.editsConvertingFileToForEach(file)
		if _, err := v.parseFileIfEditable(file.Name); err != nil && len(edits) > 0 {
			return err
		}
		fix.Edits = append(fix.Edits, edits...)
	}
	if slices.ContainsFunc(fix.Edits, v.isEditOutsideRootModuleFolder) {
		return errors.New("the count is in a module outside this folder, whose other callers would need other moved blocks")
	}
	if len(v.blocks) > 1 {
		fix.Action += ", in " + strings.Join(slices.Sorted(maps.Keys(v.blocks)), " and ")
	}
	v.addMovedBlocks(fix, blockAddress(counted))
	// The fix writes the list's elements into moved blocks as for_each keys. Unless the list is known to be in a
	// configuration file, it may come from a private .tfvars file. In that case, have reports redact the fix's text as
	// they would redact a value from the API.
	fix.WritesValueFromAPI = fix.Cause.Origin == nil || v.Project.Tree.Files[fix.Cause.Origin.At.Filename] == nil
	return nil
}

// listWhoseLengthIsBlockCount returns the expression LIST if the block has `count = length(LIST)`. It returns nil for
// any other block.
func listWhoseLengthIsBlockCount(block *hclsyntax.Block) hclsyntax.Expression {
	if count := block.Body.Attributes["count"]; count != nil {
		if call, isCall := count.Expr.(*hclsyntax.FunctionCallExpr); isCall && call.Name == "length" && len(call.Args) == 1 {
			return call.Args[0]
		}
	}
	return nil
}

// blockAddress returns the address of a resource, data or module block within its module.
func blockAddress(block *hclsyntax.Block) string {
	return strings.TrimPrefix(block.Type+"."+strings.Join(block.Labels, "."), "resource.")
}

func (v *countToForEachConversion) chooseForEachKeysOfListElements(list cty.Value) error {
	if !source.IsKnownListOrTuple(list) {
		return errors.New("the counted value is not a list")
	}
	for _, attribute := range slices.Insert(slices.Clone(keyAttributes), 0, "") {
		v.keyAttribute = attribute
		v.keys = nil
		for _, element := range list.AsValueSlice() {
			if attribute != "" {
				element = source.ElementOrAttributeAtKey(element, cty.StringVal(attribute))
			}
			if element.Type() == cty.String && compare.IsKnownNonNull(element) && !slices.Contains(v.keys, element.AsString()) {
				v.keys = append(v.keys, element.AsString())
			}
		}
		if len(v.keys) == list.LengthInt() && slices.ContainsFunc(v.keys, v.Secrets.AnyWholeSecretAppearsIn) {
			return errors.New("the elements of the list look like secrets, which would then show in every address")
		}
		if len(v.keys) == list.LengthInt() {
			return nil
		}
	}
	return errors.New("the elements of the list have no names of their own that could serve as keys")
}

func (v *countToForEachConversion) filesOfModule() ([]*edit.File, error) {
	var files []*edit.File
	for _, name := range slices.Sorted(maps.Keys(v.Project.Tree.Files)) {
		if path.Dir(name) != path.Clean(v.frame.Module.Dir) {
			continue
		}
		file, err := v.parseFileCached(name)
		if err != nil {
			return nil, err
		}
		if file.Body != nil {
			files = append(files, file)
		}
	}
	return files, nil
}

// findConvertibleBlocks finds the blocks that can be converted from count to for_each, and stores them in v.blocks. A
// block qualifies if its count is the length of v.list, and it uses count.index only as an index into that list or into
// another converted block.
func (v *countToForEachConversion) findConvertibleBlocks(files []*edit.File) {
	fileOf := map[*hclsyntax.Block]*edit.File{}
	for _, file := range files {
		for _, block := range file.Body.Blocks {
			if list := listWhoseLengthIsBlockCount(block); list != nil && file.SourceText(list.Range()) == v.list {
				v.blocks[blockAddress(block)] = block
				fileOf[block] = file
			}
		}
	}
	// Remove the blocks that would still need count.index after the conversion to for_each, and repeat until no more
	// are removed. Once a block keeps its count, any block that indexes it with count.index must keep its count too.
	for before := -1; before != len(v.blocks); {
		before = len(v.blocks)
		maps.DeleteFunc(v.blocks, func(_ string, block *hclsyntax.Block) bool {
			_, stillUsesIndex := v.editsConvertingBlockToForEach(fileOf[block], block)
			return stillUsesIndex
		})
	}
}
