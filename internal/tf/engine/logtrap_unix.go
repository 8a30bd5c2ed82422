//go:build unix

package engine

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tfwitness/tfwitness/internal/base/peer"
)

const (
	trapTick = 2 * time.Millisecond
	// searchTick is the pause between searches for the engine, on a system that does not tell when it has come.
	searchTick = 50 * time.Millisecond
	// holderTries allows for a system on which a pipe shows a writer a moment too early.
	holderTries = 5
)

// logTrap is a named pipe that is full. An engine that is told to log there stops at its first
// line, before it has done anything, and stays there while we look at its process.
type logTrap struct {
	path   string
	reader int
	// showsWriters is set if the system tells a pipe with a writer from one without. macOS does not.
	showsWriters bool
}

func newLogTrap() (*logTrap, error) {
	dir, err := os.MkdirTemp("", "tfwitness-")
	if err != nil {
		return nil, err
	}
	absolute, _ := filepath.Abs(dir)
	t := &logTrap{path: filepath.Join(physical(absolute), "log"), reader: -1}
	if err := t.fill(); err != nil {
		t.remove()
		return nil, err
	}
	t.showsWriters = t.isHungUp()
	return t, nil
}

func (t *logTrap) fill() (err error) {
	if err := unix.Mkfifo(t.path, 0o600); err != nil {
		return err
	}
	if t.reader, err = unix.Open(t.path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err != nil {
		return err
	}
	writer, err := unix.Open(t.path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(writer) }()
	for filler := make([]byte, 4096); len(filler) > 0; {
		if _, err := unix.Write(writer, filler); errors.Is(err, unix.EAGAIN) {
			filler = filler[:len(filler)/2]
		} else if err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
	}
	return nil
}

// isHungUp reports whether the system says that the pipe has no writer.
func (t *logTrap) isHungUp() bool {
	state := []unix.PollFd{{Fd: int32(t.reader), Events: unix.POLLIN}}
	_, err := unix.Poll(state, 0)
	return err != nil || state[0].Revents&unix.POLLHUP != 0
}

// await returns the process that has opened the pipe, or 0 if none did or it cannot be seen.
func (t *logTrap) await(exited <-chan struct{}) int {
	pause := searchTick
	if t.showsWriters {
		pause = trapTick
	}
	for tries := 0; tries < holderTries; {
		select {
		case <-exited:
			return 0
		case <-time.After(pause):
		}
		if t.showsWriters && t.isHungUp() {
			continue
		}
		if pid := peer.Holder(t.path); pid != 0 {
			return pid
		}
		// Only a writer that is known to be there can be one that is hidden from us.
		if t.showsWriters {
			tries++
		}
	}
	return 0
}

// release empties the pipe, so that the engine can go on, until its version manager has exited.
func (t *logTrap) release(exited <-chan struct{}) {
	buffer := make([]byte, 64<<10)
	for {
		if size, _ := unix.Read(t.reader, buffer); size > 0 {
			continue
		}
		select {
		case <-exited:
			return
		case <-time.After(trapTick):
		}
	}
}

func (t *logTrap) remove() {
	if t.reader >= 0 {
		_ = unix.Close(t.reader)
	}
	_ = os.RemoveAll(filepath.Dir(t.path))
}
