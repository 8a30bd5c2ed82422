// Package ownership makes sure that a probe touches only the objects that it created. It does no I/O.
//
// No schema says which argument names an object or puts it inside another, so this package guesses
// from the arguments' names. A wrong guess costs coverage, and never an object: a reference that is
// mistaken for a name is renamed and then refused by the API, and a resource that fits no rule is
// not created at all.
//
//	Names        generates the names of one run, each with a random suffix
//	Type         knows which arguments of a resource type are names, locations and references
//	Draft        is a resource's configuration with random names for itself and its dependencies
//	Proof        says why an object that is created from a Draft belongs to this run
//	Restrictions lists the arguments and values that could reach an existing object
package ownership
