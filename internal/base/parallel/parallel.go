// Package parallel runs work on several goroutines, and turns panics into errors. tfwitness must not crash while
// Terraform is running, whatever data a provider sends.
package parallel

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

// ErrPanic is wrapped by every error that RunRecoveringPanic makes from a recovered panic.
var ErrPanic = errors.New("internal error in tfwitness")

// RunRecoveringPanic runs work, and turns a panic into an error.
func RunRecoveringPanic(work func() error) (err error) {
	defer func() {
		// Include the panic's message only for a runtime error. Any other message might contain a secret value.
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			err = fmt.Errorf("%w: %w", ErrPanic, cause)
		default:
			err = ErrPanic
		}
	}()
	return work()
}

// ForEach calls work for every item, on up to maxGoroutines goroutines, and returns one error, or nil, for each item. If
// work panics, the panic becomes that item's error.
func ForEach[T any](maxGoroutines int, items []T, work func(T) error) []error {
	errs := make([]error, len(items))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(max(maxGoroutines, 1), len(items)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
				errs[i] = RunRecoveringPanic(func() error { return work(items[i]) })
			}
		})
	}
	workers.Wait()
	return errs
}

// PanicRecorder runs functions whose panics must not crash the caller, and remembers the first panic. The zero value is
// ready to use, and is safe for concurrent use.
type PanicRecorder struct{ first atomic.Pointer[error] }

// RunAndRecordPanic runs work. If work panics, this method records the panic and returns normally.
func (f *PanicRecorder) RunAndRecordPanic(work func()) {
	if err := RunRecoveringPanic(func() error { work(); return nil }); err != nil {
		f.first.CompareAndSwap(nil, &err)
	}
}

// FirstPanic returns the first recorded panic as an error, or nil if nothing has panicked.
func (f *PanicRecorder) FirstPanic() error {
	if err := f.first.Load(); err != nil {
		return *err
	}
	return nil
}
