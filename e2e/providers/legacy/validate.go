package main

import "os"

// crashWhenProvoked is a validator that accepts everything, unless $PROVOKE_IN_VALIDATION is set.
func crashWhenProvoked(any, string) ([]string, []error) {
	if os.Getenv("PROVOKE_IN_VALIDATION") != "" {
		panic("provoked by the test")
	}
	return nil, nil
}
