package finding

// CheckRuleName names the rule of the check command that made a finding. Several rules report the same kind of finding, so
// users need this name to accept the findings of just one rule.
type CheckRuleName string

// These are the names of the check command's rules. Each rule is documented in the package check/rules.
const (
	RuleAlwaysOnDynamic    CheckRuleName = "always-on-dynamic"
	RuleBlockPerKey        CheckRuleName = "block-per-key"
	RuleBypassedFallback   CheckRuleName = "bypassed-fallback"
	RuleCountOverList      CheckRuleName = "count-over-list"
	RuleDeadRead           CheckRuleName = "dead-read"
	RuleInputWithoutEffect CheckRuleName = "input-without-effect"
	RuleLateValue          CheckRuleName = "late-value"
	RuleMisspelledKey      CheckRuleName = "misspelled-key"
	RuleMixedValues        CheckRuleName = "mixed-values"
	RuleNeverOnDynamic     CheckRuleName = "never-on-dynamic"
	RuleNumberWithoutUnit  CheckRuleName = "number-without-unit"
	RuleOmittedCommonInput CheckRuleName = "omitted-common-input"
	RuleRefusedInput       CheckRuleName = "refused-input"
	RuleRepeatedOperand    CheckRuleName = "repeated-operand"
	RuleSwappedKeys        CheckRuleName = "swapped-keys"
	RuleTypedCollection    CheckRuleName = "typed-collection"
	RuleUndeclaredName     CheckRuleName = "undeclared-name"
	RuleUnforwardedKey     CheckRuleName = "unforwarded-key"
	RuleUnmarkedSecret     CheckRuleName = "unmarked-secret"
	RuleUnusedInput        CheckRuleName = "unused-input"
	RuleUnwiredTwin        CheckRuleName = "unwired-twin"
)

// AllCheckRuleNames returns the names of all rules of the check command, in alphabetical order.
func AllCheckRuleNames() []CheckRuleName {
	return []CheckRuleName{
		RuleAlwaysOnDynamic,
		RuleBlockPerKey,
		RuleBypassedFallback,
		RuleCountOverList,
		RuleDeadRead,
		RuleInputWithoutEffect,
		RuleLateValue,
		RuleMisspelledKey,
		RuleMixedValues,
		RuleNeverOnDynamic,
		RuleNumberWithoutUnit,
		RuleOmittedCommonInput,
		RuleRefusedInput,
		RuleRepeatedOperand,
		RuleSwappedKeys,
		RuleTypedCollection,
		RuleUndeclaredName,
		RuleUnforwardedKey,
		RuleUnmarkedSecret,
		RuleUnusedInput,
		RuleUnwiredTwin,
	}
}
