package finding

// The kinds of finding that the check command reports.
const (
	Conflict            Kind = "conflict"
	InvalidValue        Kind = "invalid-value"
	MissingRequired     Kind = "missing-required"
	EvalError           Kind = "eval-error"
	AlwaysOnDynamic     Kind = "always-on-dynamic"
	InputIgnored        Kind = "input-ignored"
	DeprecatedInUse     Kind = "deprecated-in-use"
	DeprecatedReachable Kind = "deprecated-reachable"
	DeprecatedDormant   Kind = "deprecated-dormant"
	ExposedSecret       Kind = "exposed-secret"
	UnstableAddress     Kind = "unstable-address"
	BreakingChange      Kind = "breaking-change"
)

var checkKinds = []kindWithDescription{
	{Conflict, "Some inputs set arguments that the provider refuses together."},
	{InvalidValue, "Some inputs give an argument a value that the provider refuses."},
	{MissingRequired, "Some inputs leave out an argument that the provider requires."},
	{EvalError, "An expression fails under some inputs."},
	{AlwaysOnDynamic, "No input can switch off a conditional dynamic block."},
	{InputIgnored, "Something that the caller can give never reaches where it is plainly meant to go."},
	{DeprecatedInUse, "A deprecated argument is set under the default inputs."},
	{DeprecatedReachable, "The module's own logic sets a deprecated argument under some inputs."},
	{DeprecatedDormant, "A deprecated argument is fed only by an input that is null by default."},
	{ExposedSecret, "An output holds a secret, and is not marked as sensitive."},
	{UnstableAddress, "An instance's address depends on the position of an element in a list."},
	{BreakingChange, "A caller of the module's earlier revision fails with the current one, or loses resources."},
}

// KindsReportedByCheckCommand lists the kinds of finding that the check command reports.
func KindsReportedByCheckCommand() []Kind { return kindsWithoutDescriptions(checkKinds) }
