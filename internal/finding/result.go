package finding

// Result is everything that one command found.
type Result struct {
	// Root is the absolute path of the root module, which each finding's File is relative to.
	Root   string
	Engine *Software

	// Verified counts the resources that were read back, or in check, validated.
	Verified   int
	Findings   []Finding
	Unverified []Unverified

	// Closing holds the clauses of the closing line, without the final full stop.
	// With none, no line is printed.
	Closing []string

	Scope Scope
}

// Scope says where the lack of a finding means that there is no fault. An accept entry is called
// stale only within it, so the zero value is always safe.
type Scope struct {
	// Kinds lists the kinds that the command looked for.
	Kinds []Kind
	// Everything is set when every resource of the root module was examined.
	Everything bool
	// Examined returns the addresses of the instances that were examined. It may be nil. It is
	// called at most once, and only when an accept entry matched nothing, so it may be slow.
	Examined func() []string
}

// Unverified is something that tfwitness cannot vouch for.
type Unverified struct {
	// Address is a resource's, or else names a resource type, a provider or the whole run.
	Address string `json:"address"`
	Reason  string `json:"reason"`
}
