package eval

import "fmt"

// Past these limits a value is unknown, and Run.Limit says why. Package meter has the limits on one expression.
const (
	maxInstances   = 1000
	maxStepsPerRun = 1_000_000
	// maxHeldPerRun bounds the sum of the sizes of the large values under one set of inputs.
	maxHeldPerRun = 2_000_000
	// largeValue is the size from which a value counts against maxHeldPerRun.
	largeValue = 2000
	// maxRemembered bounds the sum of the sizes of the results that an Evaluator keeps.
	maxRemembered = 1_000_000
)

var (
	tooManyInstances = fmt.Sprintf("count or for_each is past the limit of %d instances", maxInstances)
	tooManySteps     = fmt.Sprintf("one set of inputs expands past the limit of %d expressions", maxStepsPerRun)
	tooMuchHeld      = fmt.Sprintf("the values under one set of inputs are past the limit of %d elements in all", maxHeldPerRun)
)
