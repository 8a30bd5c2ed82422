package engine

import "errors"

// logTrap needs named pipes of the Unix kind.
type logTrap struct{ path string }

func newLogTrap() (*logTrap, error)        { return nil, errors.ErrUnsupported }
func (*logTrap) await(<-chan struct{}) int { return 0 }
func (*logTrap) release(<-chan struct{})   {}
func (*logTrap) remove()                   {}
