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
	// searchTick is the pause between searches for the process that has opened the named pipe. It is used on systems
	// such as macOS, where poll() cannot tell whether any process has opened the pipe for writing yet.
	searchTick = 50 * time.Millisecond
	// holderTries is how many times to search for the process that has opened the named pipe for writing. One search is
	// not enough, because on some systems the pipe has a writer a moment before it appears among that process's
	// open files.
	holderTries = 5
)

// enginePausingPipe pauses tofu or terraform as it starts, so that its process can be inspected. It is a named pipe
// whose buffer is already full. When Terraform is told to write its log to the pipe, Terraform blocks on the first log
// line, before it has done anything else.
type enginePausingPipe struct {
	path   string
	reader int
	// showsWriters is true if poll() on this system can tell whether any process has the named pipe open for writing.
	// It is false on macOS.
	showsWriters bool
}

func newEnginePausingPipe() (*enginePausingPipe, error) {
	dir, err := os.MkdirTemp("", "tfwitness-")
	if err != nil {
		return nil, err
	}
	absolute, _ := filepath.Abs(dir)
	t := &enginePausingPipe{path: filepath.Join(realPath(absolute), "log"), reader: -1}
	if err := t.createFullPipe(); err != nil {
		t.closeAndDelete()
		return nil, err
	}
	t.showsWriters = t.hasNoWriter()
	return t, nil
}

func (t *enginePausingPipe) createFullPipe() (err error) {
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

// hasNoWriter reports whether, according to poll(), no process has the named pipe open for writing.
func (t *enginePausingPipe) hasNoWriter() bool {
	state := []unix.PollFd{{Fd: int32(t.reader), Events: unix.POLLIN}}
	_, err := unix.Poll(state, 0)
	return err != nil || state[0].Revents&unix.POLLHUP != 0
}

// awaitWriterPID waits until a process opens the pipe, and returns its id. It returns 0 if exited is closed first, or
// if the process cannot be found.
func (t *enginePausingPipe) awaitWriterPID(exited <-chan struct{}) int {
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
		if t.showsWriters && t.hasNoWriter() {
			continue
		}
		if pid := peer.FindOtherProcessWithFileOpen(t.path); pid != 0 {
			return pid
		}
		// No process was found that has the named pipe open. If poll() has shown that the pipe has a writer, count this
		// as a failed attempt. On systems where poll() cannot show that, keep waiting, because Terraform may simply not
		// have started yet.
		if t.showsWriters {
			tries++
		}
	}
	return 0
}

// drainUntil keeps emptying the named pipe until the channel exited is closed. That lets the Terraform process, which
// was blocked writing its log to the full pipe, run to its end.
func (t *enginePausingPipe) drainUntil(exited <-chan struct{}) {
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

func (t *enginePausingPipe) closeAndDelete() {
	if t.reader >= 0 {
		_ = unix.Close(t.reader)
	}
	_ = os.RemoveAll(filepath.Dir(t.path))
}
