package finding

// Result is everything that one command found.
type Result struct {
	// Root is the absolute path of the root module, which each finding's File is relative to.
	Root   string
	Engine *ProgramNameAndVersion

	// Verified counts the resources that were read back from their API. For the check command, it counts those
	// that were validated.
	Verified   int
	Findings   []Finding
	Unverified []Unverified
	// Causes holds the root causes of a plan's changes, the most destructive first. It is nil unless the user asked for
	// the plan to be explained, as with `tfwitness why`.
	Causes []Cause

	// Closing holds the clauses of the summary line that ends the output, such as "3 resources verified". They are
	// joined with semicolons. If there are none, no such line is printed.
	Closing []string

	Scope ExaminedResourcesAndKinds
}

// ExaminedResourcesAndKinds says which kinds of finding a command looked for, and in which resources. An ignore
// comment, accept rule or baseline entry that matched no finding is reported as unnecessary only if the command looked
// for its finding. With the zero value, nothing counts as examined.
type ExaminedResourcesAndKinds struct {
	// Kinds lists the kinds of finding that the command looked for.
	Kinds []Kind
	// Everything is set when every resource of the root module was examined.
	Everything bool
	// Examined returns the addresses of the resource instances that the command examined. It may be nil. It may be
	// slow, because it is called at most once, and only to decide whether an ignore comment, accept rule or baseline
	// entry that matched nothing is still needed.
	Examined func() []string
}

// Unverified is something that tfwitness could not examine, with the reason.
type Unverified struct {
	// Address says what was not examined. It is usually a resource's address, but may name a resource type, a
	// provider, a file or the whole run.
	Address string `json:"address"`
	Reason  string `json:"reason"`
}
