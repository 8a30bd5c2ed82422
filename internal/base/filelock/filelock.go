// Package filelock keeps two runs of tfwitness from doing the same work at once. The system releases a lock when its
// process ends, however it ends.
package filelock

import (
	"errors"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// maxWait is how long to wait for a lock. The system needs a moment to release the lock of a process that has just been
// killed.
const maxWait = 2 * time.Second

// ErrHeld is the error for a lock that another process holds.
var ErrHeld = errors.New("the lock is held by another process")

// Acquire locks the file at a path, and creates the file if it does not exist.
func Acquire(path string) (release func(), err error) {
	type outcome struct {
		release func()
		err     error
	}
	locked := make(chan outcome, 1)
	go func() {
		release, err := lockedfile.MutexAt(path).Lock()
		locked <- outcome{release, err}
	}()
	select {
	case got := <-locked:
		return got.release, got.err
	case <-time.After(maxWait):
		// The goroutine that waits for the lock cannot be cancelled. If it gets the lock later, release the lock at once.
		go func() {
			if got := <-locked; got.err == nil {
				got.release()
			}
		}()
		return nil, ErrHeld
	}
}
