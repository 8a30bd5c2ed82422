package engine

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// groupWait is how long tfwitness waits after it receives a signal, before it checks whether the other processes in its
// process group received the signal too. The wait is needed because some programs signal the processes of a group one
// by one.
const groupWait = 100 * time.Millisecond

// SignalForwarder catches the signals that would end tfwitness, and makes sure that Terraform gets each one exactly
// once. A second interrupt would abort Terraform and lose state.
//
// Terraform stays in tfwitness's process group, so that job control and pipelines work as usual. A terminal, and
// some CI runners, signal the whole group, while others signal only tfwitness. To tell the two cases apart,
// tfwitness keeps an idle shell in the group. If the signal killed that shell, Terraform got the signal too. If not,
// tfwitness forwards it.
type SignalForwarder struct {
	// Interrupted is cancelled when the first signal arrives.
	Interrupted context.Context

	received chan os.Signal
	done     chan struct{}

	mu     sync.Mutex
	first  syscall.Signal
	engine *os.Process
}

type interruptedError struct{ signal syscall.Signal }

func (e interruptedError) Error() string { return e.signal.String() }

// CatchSignals starts catching SIGINT, SIGTERM, SIGQUIT and SIGHUP, so that they stop Terraform and not tfwitness. Call
// StopForwarding on the result when Terraform has exited.
func CatchSignals() *SignalForwarder {
	interrupted, interrupt := context.WithCancel(context.Background())
	s := &SignalForwarder{Interrupted: interrupted, received: make(chan os.Signal, 8), done: make(chan struct{})}
	signal.Notify(s.received, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
	// Under nohup, SIGHUP is ignored, and Terraform must inherit that setting. If tfwitness caught SIGHUP, Terraform
	// would start with the default behaviour and be killed by a hang-up.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(s.received, syscall.SIGHUP)
	}
	// With SIGPIPE caught, a write to a closed pipe returns an error and does not kill tfwitness.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go s.forwardToEngine(interrupt, startProcessGroupSignalDetector())
	return s
}

// StopForwarding stops forwarding signals to Terraform. It also ends the idle /bin/sh process that CatchSignals started
// in order to detect signals that are sent to the whole process group. Signals are still caught afterwards, so that
// tfwitness survives to report Terraform's exit status.
func (s *SignalForwarder) StopForwarding() {
	s.done <- struct{}{}
	<-s.done
}

// startEngineUnlessSignalled starts the tofu or terraform process, unless tfwitness has already received a signal such
// as SIGINT.
func (s *SignalForwarder) startEngineUnlessSignalled(command *exec.Cmd) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.first != 0 {
		return interruptedError{s.first}
	}
	err := command.Start()
	s.engine = command.Process
	return err
}

func (s *SignalForwarder) forwardToEngine(interrupt context.CancelFunc, watcher *processGroupSignalDetector) {
	defer close(s.done)
	for {
		select {
		case <-s.done:
			watcher.stop()
			return
		case received := <-s.received:
			s.mu.Lock()
			s.first = cmp.Or(s.first, received.(syscall.Signal))
			engine := s.engine
			s.mu.Unlock()
			interrupt()

			hitGroup := watcher.stopAndReportIfGroupWasSignalled()
			watcher = startProcessGroupSignalDetector()
			if hitGroup {
				// The signal went to the whole process group, so Terraform has received it too. Discard any further
				// signals that are queued, so that Terraform does not get a second one. For example, the `timeout`
				// command signals first tfwitness and then the whole group, so tfwitness receives the signal twice.
				for len(s.received) > 0 {
					<-s.received
				}
			} else if engine != nil {
				_ = engine.Signal(received)
			}
		}
	}
}

// processGroupSignalDetector is an idle /bin/sh process in tfwitness's process group. If a signal kills the shell, that
// signal went to the whole group, and so to Terraform too. A nil detector means that no shell could be started.
type processGroupSignalDetector struct {
	command *exec.Cmd
	stdin   io.Closer
}

func startProcessGroupSignalDetector() *processGroupSignalDetector {
	command, orders, err := startShellWaitingOnStdin("read line")
	if err != nil {
		return nil
	}
	return &processGroupSignalDetector{command: command, stdin: orders}
}

// stopAndReportIfGroupWasSignalled reports whether a signal was sent to tfwitness's whole process group. tfwitness
// keeps an idle /bin/sh process in the group for this purpose. The method tells that shell to exit, and returns true if
// a signal had already killed the shell.
func (b *processGroupSignalDetector) stopAndReportIfGroupWasSignalled() bool {
	if b == nil {
		// tfwitness normally tells whether a signal went to its whole process group by checking whether the signal
		// killed an idle shell in the group. That shell could not be started, so guess. If tfwitness runs in a
		// terminal's foreground, the signal probably came from the terminal, which signals the whole group.
		return isForegroundProcessGroup()
	}
	time.Sleep(groupWait)
	b.stop()
	return !b.command.ProcessState.Exited()
}

func (b *processGroupSignalDetector) stop() {
	if b != nil {
		_ = b.stdin.Close()
		_ = b.command.Wait()
	}
}
