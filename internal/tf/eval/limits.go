package eval

import "fmt"

// Limits on the size and cost of one evaluation of a module. A value that would exceed one of them becomes unknown, and
// ModuleEvaluation.Limit records the reason. The limits for a single expression are in package meter.
const (
	maxInstances   = 1000
	maxStepsPerRun = 1_000_000
	// maxHeldPerRun limits the total size of the large values that one evaluation of the module may hold in memory.
	maxHeldPerRun = 2_000_000
	// largeValue is the size, in elements, at or above which a value counts towards the memory limit maxHeldPerRun.
	// Smaller values are not counted.
	largeValue = 2000
	// maxRemembered limits the total size of the results that an Evaluator caches.
	maxRemembered = 1_000_000
)

var (
	tooManyInstances = fmt.Sprintf("count or for_each is past the limit of %d instances", maxInstances)
	tooManySteps     = fmt.Sprintf("one set of inputs expands past the limit of %d expressions", maxStepsPerRun)
	tooMuchHeld      = fmt.Sprintf("the values under one set of inputs are past the limit of %d elements in all", maxHeldPerRun)
)
