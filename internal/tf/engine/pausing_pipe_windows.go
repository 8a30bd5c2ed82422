package engine

import "errors"

// enginePausingPipe pauses a starting engine by means of a Unix named pipe. Windows has none, so this is a stub and
// newEnginePausingPipe always fails.
type enginePausingPipe struct{ path string }

func newEnginePausingPipe() (*enginePausingPipe, error)       { return nil, errors.ErrUnsupported }
func (*enginePausingPipe) awaitWriterPID(<-chan struct{}) int { return 0 }
func (*enginePausingPipe) drainUntil(<-chan struct{})         {}
func (*enginePausingPipe) closeAndDelete()                    {}
