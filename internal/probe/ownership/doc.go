// Package ownership keeps a probe to the objects that it created. It does no I/O.
//
// No schema says which argument names an object or puts it inside another, so this package goes by
// the words that providers use for those. Its guesses are arranged so that a wrong one costs
// coverage and not an object: a reference that is mistaken for a name is renamed and then refused by
// the API, and a resource that fits no rule is not created at all.
//
//	Names   makes the names of one run, each with a random part
//	Type    knows which arguments of a resource type are names, places and references
//	Draft   is a resource's configuration with its own name and those of its parents
//	Claim   says why an object that is made from a draft is the run's own
//	Fence   keeps the trials on a copy from reaching any other object
package ownership
