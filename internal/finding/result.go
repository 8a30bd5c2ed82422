package finding

// Result is everything that one command found.
type Result struct {
	// Root is the absolute path of the root module, which each finding's File is relative to.
	Root   string
	Engine *Software

	// Verified counts the resources that were read back from their API. For the check command, it counts those
	// that were validated.
	Verified   int
	Findings   []Finding
	Unverified []Unverified
	// Causes is nil unless a plan was explained. It holds the root causes of the plan's changes, the gravest first.
	Causes []Cause

	// Closing holds the clauses of the summary line that ends the output, such as "3 resources verified". They are
	// joined with semicolons. If there are none, no such line is printed.
	Closing []string

	Scope ExaminedScope
}

// ExaminedScope says what a command looked for, and in which resources. An ignore comment, accept rule or baseline entry
// that matched no finding is reported as stale only within this scope, so the zero value never calls one stale.
type ExaminedScope struct {
	// Kinds lists the kinds that the command looked for.
	Kinds []Kind
	// Everything is set when every resource of the root module was examined.
	Everything bool
	// Examined returns the addresses of the resource instances that were examined. It may be nil. It is allowed to
	// be slow, because it is called at most once, and only to decide whether an unused accept entry is stale.
	Examined func() []string
}

// Unverified is something that tfwitness could not examine, with the reason.
type Unverified struct {
	// Address says what was not examined. It is usually a resource's address, but may name a resource type, a
	// provider, a file or the whole run.
	Address string `json:"address"`
	Reason  string `json:"reason"`
}
