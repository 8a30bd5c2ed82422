package eval

import "fmt"

// When an evaluation passes one of these limits, the value becomes unknown and ModuleEvaluation.Limit says why.
// Package meter has the limits for a single expression.
const (
	maxInstances   = 1000
	maxStepsPerRun = 1_000_000
	// maxHeldPerRun limits the total size of the large values that one evaluation of the module may hold in
	// memory.
	maxHeldPerRun = 2_000_000
	// largeValue is the size, in elements, from which a value counts as large and is charged against
	// maxHeldPerRun.
	largeValue = 2000
	// maxRemembered limits the total size of the results that an Evaluator caches.
	maxRemembered = 1_000_000
)

var (
	tooManyInstances = fmt.Sprintf("count or for_each is past the limit of %d instances", maxInstances)
	tooManySteps     = fmt.Sprintf("one set of inputs expands past the limit of %d expressions", maxStepsPerRun)
	tooMuchHeld      = fmt.Sprintf("the values under one set of inputs are past the limit of %d elements in all", maxHeldPerRun)
)
