package engine

import "errors"

// enginePausingPipe is a stub on Windows, where newEnginePausingPipe always fails. On Unix, it is a named pipe that
// pauses tofu or terraform as it starts, so that the process can be inspected.
type enginePausingPipe struct{ path string }

func newEnginePausingPipe() (*enginePausingPipe, error)       { return nil, errors.ErrUnsupported }
func (*enginePausingPipe) awaitWriterPID(<-chan struct{}) int { return 0 }
func (*enginePausingPipe) drainUntil(<-chan struct{})         {}
func (*enginePausingPipe) closeAndDelete()                    {}
