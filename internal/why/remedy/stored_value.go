package remedy

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
	"github.com/tfwitness/tfwitness/internal/why/cause"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

var (
	errValueIsSecret    = errors.New("the value is a secret, which tfwitness never writes into a file. Change it where you keep the secret")
	errCannotBeSet      = errors.New("the provider does not let a configuration set this attribute")
	errBlocksAreDynamic = errors.New("the blocks come from a dynamic block. Change what its for_each iterates over")
	errModuleIsShared   = errors.New("the line is in a module outside this folder, whose other callers have other objects. Give the module a variable for the value")
)

// newFixCopyingRemoteValueIntoConfig returns a fix that edits the configuration so that an argument has the same value
// as in the remote object.
func (p *fixProposer) newFixCopyingRemoteValueIntoConfig(c *cause.Cause, argument *cause.ChangedArgument, action string, safety finding.FixSafety) *Fix {
	fix := &Fix{Cause: c, Action: action, Safety: safety, WritesValueFromAPI: true, Resolves: []*cause.ChangedArgument{argument}}
	edits, err := p.editsCopyingRemoteValueIntoConfig(argument)
	isShared := slices.ContainsFunc(edits, p.isEditOutsideRootModuleFolder)
	switch {
	case err != nil:
		fix.Obstacle = err
	case len(edits) == 0:
		fix.Obstacle = errValueIsComputed
	case isShared && safety == finding.UnsafeFix:
		fix.Obstacle = errModuleIsShared
	case safety == finding.UnsafeFix && len(p.Project.NamedVariableFiles) > 0 && slices.ContainsFunc(edits, p.isInDefaultOfRootVariable):
		fix.Obstacle = errors.New("the value is the default of a variable, which your other variable files rely on too. Set the variable in this plan's variable file")
	case isShared:
		fix.markAsUnsafe("the file lies outside this root module, and other root modules may use it")
		fix.Edits = edits
	default:
		fix.Edits = edits
	}
	return fix
}

func (p *fixProposer) editsCopyingRemoteValueIntoConfig(argument *cause.ChangedArgument) ([]edit.Edit, error) {
	if p.argumentMayHoldSecret(argument) {
		return nil, errValueIsSecret
	}
	place := argument.Place
	if place.Block.Arguments[place.Name] == nil {
		return p.editsForUnsetArgumentOrNestedBlocks(argument)
	}
	rewriter := argumentValueRewriter{p, argument}
	switch isWholeArgument := len(argument.Path) == place.SlotSteps-len(place.Keys); {
	case isWholeArgument && argument.Have.IsNull():
		return p.editsRemovingArgument(place)
	case !isWholeArgument && (place.Written.IsNull() || argument.Have.IsNull()):
		// The map key that differs exists only in the configuration, or only in the remote object. An entry must
		// therefore be added or removed, so rewrite the map that contains the key.
		resource := p.Current.BlockOfInstance(argument.Instance)
		around := resource.LocateAttributePath(argument.Instance.PlannedValue(), argument.Path[:len(argument.Path)-1]).Written
		if !source.IsKnownMapOrObject(around) {
			return nil, errValueIsComputed
		}
		members := map[string]cty.Value{}
		maps.Copy(members, around.AsValueMap())
		members[compare.PrimitiveAsString(compare.StepKey(argument.Path[len(argument.Path)-1]))] = argument.Have
		return rewriter.editsChangingValue(around, cty.ObjectVal(members), nil)
	default:
		return rewriter.editsChangingValue(place.Written, argument.Have, nil)
	}
}

// argumentMayHoldSecret reports whether writing an argument's remote value into a file could expose a secret. That is so if
// the argument is secret, or if any part of the remote value is sensitive or looks like a credential.
func (p *fixProposer) argumentMayHoldSecret(argument *cause.ChangedArgument) bool {
	// A bool, such as encrypted_password = true, is not treated as a secret even if its name suggests a credential.
	isSecretByName := p.IsSecret(argument) && argument.Have.Type() != cty.Bool
	if isSecretByName || argument.Instance.HasSensitiveValueAtPath(argument.Path) || redact.HoldsCredential(argument.Have) {
		return true
	}
	return slices.ContainsFunc(compare.StringsIn(argument.Have), p.Secrets.AnyWholeSecretAppearsIn)
}

func (p *fixProposer) editsRemovingArgument(place source.AttributeLocationInConfig) ([]edit.Edit, error) {
	attribute := place.Block.Arguments[place.Name]
	file, _, err := p.findBlockInEditableFile(attribute.Range)
	if err != nil {
		return nil, err
	}
	if len(attribute.Expr.Variables()) > 0 {
		return nil, errors.New("the value comes from another expression. Make that expression null")
	}
	return []edit.Edit{file.DeleteSourceRange(attribute.Range)}, nil
}

// editsForUnsetArgumentOrNestedBlocks returns the text edits that make a resource block match its remote object in two
// cases. If the block omits an argument, the edits add it with the remote value. If the nested blocks of one type
// differ from the remote object's, the edits add the missing blocks and remove the extra ones.
func (p *fixProposer) editsForUnsetArgumentOrNestedBlocks(argument *cause.ChangedArgument) ([]edit.Edit, error) {
	place := argument.Place
	file, block, err := p.findBlockInEditableFile(place.Block.Header)
	if err != nil {
		return nil, err
	}
	if block.Type == "dynamic" || len(place.Block.ForEachs[place.Name]) > 0 {
		return nil, errBlocksAreDynamic
	}
	path := argument.Path[:min(place.SlotSteps, len(argument.Path))]
	field := schemaOfAttribute(argument, path)
	if field != nil && field.Computed && !field.Optional {
		return nil, errCannotBeSet
	}
	stored := argument.Have
	if len(path) < len(argument.Path) {
		stored = argument.Instance.ValueAtCorrespondingPath(argument.Instance.ValueAfterRefresh(), argument.Instance.PlannedValue(), path)
	}
	if !needsNestedBlockSyntax(field, stored) && len(place.Block.Nested[place.Name]) == 0 {
		literal, err := edit.FormatValueAsHCLLiteral(withoutComputedOrEmptyAttributes(field, stored))
		return file.AddArgument(block, place.Name, literal), err
	}

	var edits []edit.Edit
	storedBlocks := splitValueIntoNestedBlockObjects(stored)
	for _, written := range place.Block.Nested[place.Name] {
		at := slices.IndexFunc(storedBlocks, func(candidate cty.Value) bool { return source.IsConfiguredValueContainedIn(written.Value(), candidate) })
		if at >= 0 {
			storedBlocks = slices.Delete(storedBlocks, at, at+1)
			continue
		}
		writtenIn, surplus, err := p.findBlockInEditableFile(written.Header)
		if err != nil {
			return nil, err
		}
		edits = append(edits, writtenIn.DeleteSourceRange(surplus.Range()))
	}
	for _, missing := range storedBlocks {
		text, err := nestedBlockText(place.Name, field, missing)
		if err != nil {
			return nil, err
		}
		edits = append(edits, file.AddNestedBlock(block, text)...)
	}
	return edits, nil
}

// schemaOfAttribute returns the schema of the attribute or nested block type at the given path in the argument's
// resource. It returns nil if the provider's schema is not available.
func schemaOfAttribute(argument *cause.ChangedArgument, path cty.Path) *protocol.AttributeOrBlockSchema {
	if argument.Instance.Schema == nil {
		return nil
	}
	if fields := argument.Instance.Schema.FieldsAlongPath(path); len(fields) > 0 {
		return fields[len(fields)-1]
	}
	return nil
}

// needsNestedBlockSyntax reports whether a value must be written in HCL as nested blocks, rather than as an argument. The
// attribute's schema (field) decides if it declares a block or a nested attribute. In any other case, including a nil
// schema, a list of objects is assumed to be written as blocks.
func needsNestedBlockSyntax(field *protocol.AttributeOrBlockSchema, value cty.Value) bool {
	if field != nil && (field.IsBlock || field.Nested != nil) {
		return field.IsBlock
	}
	return source.IsKnownListTupleOrSet(value) && value.LengthInt() > 0 && value.AsValueSlice()[0].Type().IsObjectType()
}

func splitValueIntoNestedBlockObjects(value cty.Value) []cty.Value {
	switch {
	case value.IsNull():
		return nil
	case source.IsKnownListTupleOrSet(value):
		return value.AsValueSlice()
	default:
		return []cty.Value{value}
	}
}

// attributesToWriteInConfig returns the attributes of an object that must be written in the configuration in order to
// reproduce the object. It omits optional attributes that are empty, and computed-only attributes. field is the
// object's schema, or nil if that is not known.
func attributesToWriteInConfig(field *protocol.AttributeOrBlockSchema, object cty.Value) map[string]cty.Value {
	attributes := object.AsValueMap()
	maps.DeleteFunc(attributes, func(name string, value cty.Value) bool {
		inner := schemaOfNestedAttribute(field, name)
		isRequired := inner != nil && inner.Required
		return inner != nil && inner.Computed && !inner.Optional || compare.IsNullOrZeroValue(value) && !isRequired
	})
	return attributes
}

func schemaOfNestedAttribute(field *protocol.AttributeOrBlockSchema, name string) *protocol.AttributeOrBlockSchema {
	if field == nil || field.Nested == nil {
		return nil
	}
	return field.Nested.Field(name)
}

// withoutComputedOrEmptyAttributes returns an argument's value without the nested attributes that should not be written
// in the configuration: computed-only attributes, and optional attributes that are empty.
func withoutComputedOrEmptyAttributes(field *protocol.AttributeOrBlockSchema, value cty.Value) cty.Value {
	switch {
	case field == nil || field.Nested == nil || value.IsNull() || value.Type().IsMapType():
		return value
	case source.IsKnownListTupleOrSet(value):
		elements := value.AsValueSlice()
		for i, element := range elements {
			elements[i] = withoutComputedOrEmptyAttributes(field, element)
		}
		return cty.TupleVal(elements)
	default:
		attributes := attributesToWriteInConfig(field, value)
		for name, inner := range attributes {
			attributes[name] = withoutComputedOrEmptyAttributes(schemaOfNestedAttribute(field, name), inner)
		}
		return cty.ObjectVal(attributes)
	}
}

// nestedBlockText returns the formatted HCL source of a nested block of the given type, whose content is taken from the
// attributes of object.
func nestedBlockText(blockType string, field *protocol.AttributeOrBlockSchema, object cty.Value) (string, error) {
	if _, err := edit.FormatValueAsHCLLiteral(object); err != nil {
		return "", err
	}
	file := hclwrite.NewEmptyFile()
	appendObjectAsBlock(file.Body(), blockType, field, object)
	return strings.TrimSpace(string(hclwrite.Format(file.Bytes()))), nil
}

func appendObjectAsBlock(parent *hclwrite.Body, blockType string, field *protocol.AttributeOrBlockSchema, object cty.Value) {
	body := parent.AppendNewBlock(blockType, nil).Body()
	attributes := attributesToWriteInConfig(field, object)
	names := slices.Sorted(maps.Keys(attributes))
	for _, name := range names {
		if inner := schemaOfNestedAttribute(field, name); !needsNestedBlockSyntax(inner, attributes[name]) {
			body.SetAttributeValue(name, withoutComputedOrEmptyAttributes(inner, attributes[name]))
			delete(attributes, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		for _, element := range splitValueIntoNestedBlockObjects(attributes[name]) {
			appendObjectAsBlock(body, name, schemaOfNestedAttribute(field, name), element)
		}
	}
}
