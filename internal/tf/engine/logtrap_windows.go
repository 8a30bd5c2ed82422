package engine

import "errors"

// logTrap pauses a starting engine by means of a Unix named pipe. Windows has none, so this is a stub and
// newLogTrap always fails.
type logTrap struct{ path string }

func newLogTrap() (*logTrap, error)              { return nil, errors.ErrUnsupported }
func (*logTrap) awaitWriter(<-chan struct{}) int { return 0 }
func (*logTrap) drainUntil(<-chan struct{})      {}
func (*logTrap) remove()                         {}
