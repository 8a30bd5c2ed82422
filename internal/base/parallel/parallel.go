// Package parallel runs work on several goroutines without letting a panic end the program, which
// must outlive the engine whatever a provider sends it.
package parallel

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

// ErrPanic marks an error that was a panic.
var ErrPanic = errors.New("internal error in tfwitness")

// Guard runs work, and turns a panic into an error.
func Guard(work func() error) (err error) {
	defer func() {
		// Only the runtime's own messages are sure to quote no value.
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

// Each does guarded work for every item, on up to limit goroutines, and returns each item's error.
func Each[T any](limit int, items []T, work func(T) error) []error {
	errs := make([]error, len(items))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(max(limit, 1), len(items)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
				errs[i] = Guard(func() error { return work(items[i]) })
			}
		})
	}
	workers.Wait()
	return errs
}

// Failures keeps the first panic of work that must not fail its caller. The zero value is ready,
// and safe for concurrent use.
type Failures struct{ first atomic.Pointer[error] }

// Guard runs work, and goes on if it panics.
func (f *Failures) Guard(work func()) {
	if err := Guard(func() error { work(); return nil }); err != nil {
		f.first.CompareAndSwap(nil, &err)
	}
}

// Err returns the first panic, or nil.
func (f *Failures) Err() error {
	if err := f.first.Load(); err != nil {
		return *err
	}
	return nil
}
