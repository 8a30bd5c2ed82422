package finding

// Result is everything that one command found.
type Result struct {
	// Root is the absolute path of the root module. The file paths in the findings are relative to this folder.
	Root   string
	Engine *ProgramNameAndVersion

	// Verified is the number of resources that were read again from their API and compared with the configuration. For
	// `tfwitness check`, it is the number of resources that were validated.
	Verified   int
	Findings   []Finding
	Unverified []Unverified
	// Causes holds the root causes of a plan's changes, the most destructive first. It is nil unless the user asked for
	// the plan to be explained, as with `tfwitness why`.
	Causes []Cause

	// Closing holds the clauses of the summary line that ends the output, such as "3 resources verified". They are
	// joined with semicolons. If there are none, no such line is printed.
	Closing []string

	Scope ExaminedResourcesAndFindingKinds
}

// ExaminedResourcesAndFindingKinds says which kinds of finding a command looked for, and in which resources. It is used to
// decide whether a suppression, such as a tfwitness:ignore comment, can be reported as no longer needed. The zero value
// means that the command examined nothing.
type ExaminedResourcesAndFindingKinds struct {
	// Kinds lists the kinds of finding that the command looked for.
	Kinds []Kind
	// Everything is set when every resource of the root module was examined.
	Everything bool
	// Examined returns the addresses of the resource instances that the command examined. The field may be nil. The
	// function is allowed to be slow: it is called at most once, and only to decide whether an unused suppression, such
	// as a tfwitness:ignore comment, is still needed.
	Examined func() []string
	// ProbedWithoutFault reports whether `tfwitness probe` tested an argument in full, and found no fault of the given kind
	// in it. The field is nil for the other commands.
	ProbedWithoutFault func(kind Kind, address, path string) bool
}

// Unverified names a resource, file or other item that tfwitness could not check, and gives the reason.
type Unverified struct {
	// Address says what was not examined. It is usually a resource's address, but may name a resource type, a
	// provider, a file or the whole run.
	Address string `json:"address"`
	Reason  string `json:"reason"`
}
