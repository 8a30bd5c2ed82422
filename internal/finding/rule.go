package finding

// Rule names the rule of the check command that made a finding. Several rules report the same kind of finding, so
// users need this name to accept the findings of just one rule.
type Rule string

// These are the names of the check command's rules. Each rule is documented in the package check/rules.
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

// Rules returns the names of all rules of the check command, in alphabetical order.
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
