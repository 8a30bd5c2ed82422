// Package ownership makes sure that the probe command touches only the remote objects that it created itself. The main
// safeguard is a random suffix in each object's name. The package does no I/O.
//
// A provider's schema does not say which argument is an object's name, or which one refers to a parent object, so this
// package guesses from the arguments' names. A wrong guess means that less is tested, but does not harm an existing
// object. For example, if a reference to another object is mistaken for a name, it gets a random suffix, and the API
// rejects it. A resource is created only if one of the package's checks shows that creating it is safe.
//
// The main types are:
//
//	RandomNameGenerator adds a random suffix to each name that one run uses
//	ArgumentClassifier  tells which arguments of a resource type are names, locations and references
//	ThrowawayConfig     is a resource's configuration with random names for itself and its dependencies
//	EvidenceOfOwnership says why an object that is created from a ThrowawayConfig belongs to this run
//	EditRestrictions    lists the arguments and values that could affect an existing object
package ownership
