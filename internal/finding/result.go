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
}

// Unverified is something that tfwitness cannot vouch for.
type Unverified struct {
	// Address is a resource's, or else names a resource type, a provider or the whole run.
	Address string `json:"address"`
	Reason  string `json:"reason"`
}
