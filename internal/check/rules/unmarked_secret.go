package rules

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// unmarkedSecret finds an output that holds a secret, where evaluating the output does not reveal that. Either nothing marks the
// value as sensitive, or the mark is on a nested attribute or appears only once the value is known.
var unmarkedSecret = Rule{
	Name:     finding.RuleUnmarkedSecret,
	Doc:      "An output holds a password or a sensitive attribute, and lacks `sensitive = true`.",
	rootOnly: true,
	check:    checkOutputHoldsSecret,
}

// passwordName matches the names of attributes that hold a secret whichever provider they belong to. Names such as
// "token" and "secret" are left out, because they often hold only an identifier.
var passwordName = regexp.MustCompile(`(^|_)(password|passphrase|private_key(_pem)?|client_secret|secret_(access_)?key)$`)

func checkOutputHoldsSecret(target RuleTarget) []issue.Issue {
	output := target.Object
	if output.Kind != eval.Output || len(output.Nodes) == 0 || output.Output.IsSensitiveOrEphemeral() {
		return nil
	}
	node := output.Nodes[0]
	set, _ := target.Coverage.FirstInputsThatReachedArgument(node)
	isRefusedByEngine := slices.ContainsFunc(target.Found, func(found issue.Issue) bool { return found.Object == output && found.OnlyAsRoot })
	reason := describeSecretInValue(target, target.Space.DependenciesOfExpression(node))
	if reason == "" || isRefusedByEngine {
		return nil
	}
	found := newWarningAtArgumentOrBlock(
		finding.ExposedSecret, node, set, output.Address+" holds a secret, and is not sensitive", reason+" Add `sensitive = true` to the output.",
	)
	return []issue.Issue{found}
}

// describeSecretInValue returns sentences that say which secret a value holds, and what follows from that. It returns "" if
// the value holds none.
func describeSecretInValue(target RuleTarget, value inputs.ExpressionDependencies) string {
	const isPrinted = " Nothing marks it as sensitive, so the engine prints it wherever this output is shown."
	for _, attribute := range value.ResourceAttributesInValue() {
		name := attribute.Resource.Address + "." + attribute.Path
		field := attribute.Resource.Schema.Field(attribute.Path)
		receiver := findPasswordArgument(target, func(argument inputs.ExpressionDependencies) bool {
			return slices.Contains(argument.ResourceAttributesInValue(), inputs.ResourceAttribute{Resource: attribute.Resource, Path: attribute.Path})
		})
		switch {
		case attribute.IsSensitive:
			return fmt.Sprintf("The output holds %s, which the provider marks as sensitive. "+
				"As soon as that has a value, the engine refuses the output wherever this module is the root.", name)
		case receiver != nil:
			return fmt.Sprintf("The output holds %s, which is also the %s of %s.", name, receiver.Path, receiver.Owner.Address) + isPrinted
		case field != nil && field.Type == cty.String && passwordName.MatchString(field.Name):
			return fmt.Sprintf("The output holds %s, which is a secret, to judge by its name.", name) + isPrinted
		}
	}
	for _, in := range value.InputsPassedUnchanged() {
		receiver := findPasswordArgument(target, func(argument inputs.ExpressionDependencies) bool {
			return slices.Contains(argument.InputsPassedUnchanged(), in)
		})
		if receiver != nil && !in.Variable.Variable.IsSensitiveOrEphemeral() {
			return fmt.Sprintf("The output holds %s, which is also the %s of %s.", in.Address(), receiver.Path, receiver.Owner.Address) + isPrinted
		}
	}
	return ""
}

// findPasswordArgument returns an argument for a password or a similar secret whose value fits the description, or nil.
func findPasswordArgument(target RuleTarget, fits func(inputs.ExpressionDependencies) bool) *eval.ExprOrBlockNode {
	for _, object := range target.Program.Objects {
		for node := range object.AllArgumentsAndNestedBlocks() {
			isForSecret := node.Field != nil && node.Field.IsSecret() && secretName.MatchString(node.Name)
			if isForSecret && fits(target.Space.DependenciesOfExpression(node)) {
				return node
			}
		}
	}
	return nil
}
