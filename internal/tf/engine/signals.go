package engine

import (
	"context"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// groupWait allows for senders that signal the members of a process tree one by one.
const groupWait = 100 * time.Millisecond

// Signals keeps tfwitness alive under signals, and sees that the engine gets each exactly once: a
// second interrupt would abort it and lose state.
//
// The engine stays in our process group, so that job control and pipelines work as without us. A
// terminal, and some CI runners, signal that whole group; others signal only tfwitness. A process
// cannot tell which from the signal, so an idle bystander waits in the group. If the bystander was
// hit, so was the engine. If not, the signal is passed on.
type Signals struct {
	// Interrupted ends at the first signal.
	Interrupted context.Context

	received chan os.Signal
	done     chan struct{}

	mu     sync.Mutex
	first  syscall.Signal
	engine *os.Process
}

type interruptedError struct{ signal syscall.Signal }

func (e interruptedError) Error() string { return e.signal.String() }

// CatchSignals starts catching. Call Release when the run is over.
func CatchSignals() *Signals {
	interrupted, interrupt := context.WithCancel(context.Background())
	s := &Signals{Interrupted: interrupted, received: make(chan os.Signal, 8), done: make(chan struct{})}
	signal.Notify(s.received, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
	// Under nohup the engine must inherit the ignored signal, which catching it would undo.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(s.received, syscall.SIGHUP)
	}
	// Catching this one turns a write to a closed pipe into an error.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go s.relay(interrupt, startBystander())
	return s
}

// Release ends the bystander. Signals stay caught, so that the engine's status is still reported.
func (s *Signals) Release() {
	s.done <- struct{}{}
	<-s.done
}

// start launches the engine unless a signal came first.
func (s *Signals) start(command *exec.Cmd) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.first != 0 {
		return interruptedError{s.first}
	}
	err := command.Start()
	s.engine = command.Process
	return err
}

func (s *Signals) relay(interrupt context.CancelFunc, watcher *bystander) {
	defer close(s.done)
	for {
		select {
		case <-s.done:
			watcher.dismiss()
			return
		case received := <-s.received:
			s.mu.Lock()
			if s.first == 0 {
				s.first = received.(syscall.Signal)
			}
			engine := s.engine
			s.mu.Unlock()
			interrupt()

			hitGroup := watcher.wasHit()
			watcher = startBystander()
			if hitGroup {
				// timeout(1) signals its child and then the group; the engine has had that one.
				for len(s.received) > 0 {
					<-s.received
				}
			} else if engine != nil {
				_ = engine.Signal(received)
			}
		}
	}
}

// bystander is an idle shell in our process group. A nil one is never hit.
type bystander struct {
	command *exec.Cmd
	orders  io.Closer
}

func startBystander() *bystander {
	command, orders, err := startWaitingShell("read line")
	if err != nil {
		return nil
	}
	return &bystander{command: command, orders: orders}
}

// wasHit ends the bystander, and reports whether a signal got to it first.
func (b *bystander) wasHit() bool {
	if b == nil {
		// With no shell to ask, a terminal in the foreground is the likely sender.
		return inForeground()
	}
	time.Sleep(groupWait)
	b.dismiss()
	return !b.command.ProcessState.Exited()
}

func (b *bystander) dismiss() {
	if b != nil {
		_ = b.orders.Close()
		_ = b.command.Wait()
	}
}
