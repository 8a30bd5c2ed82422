package finding

// Rule is the name of the rule of check that made a finding. Several rules share one kind, so an
// accept rule needs this to tell them apart.
type Rule string

// The rules. Package check/rules documents each.
const (
	RuleAlwaysOnDynamic    Rule = "always-on-dynamic"
	RuleDeadRead           Rule = "dead-read"
	RuleInputWithoutEffect Rule = "input-without-effect"
	RuleLateValue          Rule = "late-value"
	RuleMisspelledKey      Rule = "misspelled-key"
	RuleNeverOnDynamic     Rule = "never-on-dynamic"
	RuleOmittedCommonInput Rule = "omitted-common-input"
	RuleSwappedKeys        Rule = "swapped-keys"
	RuleTypedCollection    Rule = "typed-collection"
	RuleUndeclaredName     Rule = "undeclared-name"
	RuleUnforwardedKey     Rule = "unforwarded-key"
	RuleUnusedInput        Rule = "unused-input"
	RuleUnwiredTwin        Rule = "unwired-twin"
)

// Rules returns every rule, by name.
func Rules() []Rule {
	return []Rule{
		RuleAlwaysOnDynamic,
		RuleDeadRead,
		RuleInputWithoutEffect,
		RuleLateValue,
		RuleMisspelledKey,
		RuleNeverOnDynamic,
		RuleOmittedCommonInput,
		RuleSwappedKeys,
		RuleTypedCollection,
		RuleUndeclaredName,
		RuleUnforwardedKey,
		RuleUnusedInput,
		RuleUnwiredTwin,
	}
}
