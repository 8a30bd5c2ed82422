package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"sync"
	"syscall"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

func init() {
	commands["start"] = cmdStart
}

// job is a command in a session of its own, as a shell or a CI runner would start it.
type job struct {
	cmd *exec.Cmd
	// far is our end of the job's terminal, or of the pipe that takes its output.
	far    *os.File
	output lockedBuffer
	closed chan struct{}
}

// cmdStart starts a job and adds the command job, which acts on it. With -terminal the job has a
// pseudo-terminal; with -pipe its output goes into one pipe and it has no input.
func cmdStart(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) > 1 && (args[0] == "-terminal" || args[0] == "-pipe"), "start -terminal|-pipe PROGRAM [ARG...]")
	j := &job{cmd: scriptCommand(ts, args[1:]), closed: make(chan struct{})}
	if args[0] == "-terminal" {
		ts.Check(j.startOnTerminal())
	} else {
		ts.Check(j.startOnPipe())
	}
	go func() {
		_, _ = io.Copy(&j.output, j.far) // A terminal ends with an error, not with EOF.
		close(j.closed)
	}()
	ts.Defer(func() {
		if j.cmd.ProcessState == nil {
			_ = unix.Kill(-j.cmd.Process.Pid, unix.SIGKILL)
			_ = j.cmd.Wait()
			ts.Logf("[unfinished job]\n%s", j.output.String())
		}
		j.far.Close()
	})
	ts.SetCmd("job", j.command)
}

// scriptCommand prepares a command with the script's folder and variables, which testscript
// gives only to the programs that it runs itself.
func scriptCommand(ts *testscript.TestScript, args []string) *exec.Cmd {
	ts.Check(ts.Exec("sh", "-c", "env -0 >$WORK/.environment"))
	environment := bytes.TrimSuffix([]byte(ts.ReadFile(ts.Getenv("WORK")+"/.environment")), []byte{0})
	ts.Check(os.Remove(ts.Getenv("WORK") + "/.environment"))
	// env finds the program on the script's PATH, and becomes it. The tests may run under nohup.
	cmd := exec.Command("env", append([]string{"--default-signal"}, args...)...)
	cmd.Dir = ts.MkAbs(".")
	for assignment := range bytes.SplitSeq(environment, []byte{0}) {
		cmd.Env = append(cmd.Env, string(assignment))
	}
	return cmd
}

func (j *job) startOnPipe() error {
	far, near, err := os.Pipe()
	if err != nil {
		return err
	}
	defer near.Close()
	j.far, j.cmd.Stdout, j.cmd.Stderr = far, near, near
	j.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return j.cmd.Start()
}

func (j *job) startOnTerminal() error {
	j.cmd.Env = append(j.cmd.Env, "TERM=xterm")
	blocking, err := pty.StartWithSize(j.cmd, &pty.Winsize{Rows: 50, Cols: 200})
	if err != nil {
		return err
	}
	defer blocking.Close()
	// Only a non-blocking file can be closed during a read, which is how a terminal hangs up.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	err = unix.SetNonblock(fd, true)
	j.far = os.NewFile(uintptr(fd), "terminal")
	return err
}

func (j *job) command(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) > 0, "job VERB [ARG...]")
	is := func(verb string, operands int) bool { return args[0] == verb && len(args) == 1+operands }
	switch {
	case is("prints", 1):
		pattern, err := regexp.Compile(args[1])
		ts.Check(err)
		eventually(ts, "the job to print "+args[1], func() bool { return pattern.MatchString(j.output.String()) })
	case is("reads", 1):
		_, err := fmt.Fprintln(j.far, args[1])
		ts.Check(err)
	case is("gets", 2) && args[1] == "SIGINT" && args[2] == "from-keyboard":
		_, err := j.far.WriteString("\x03")
		ts.Check(err)
	case is("gets", 2) && args[2] == "alone":
		ts.Check(unix.Kill(j.cmd.Process.Pid, unix.SignalNum(args[1])))
	case is("gets", 2) && args[2] == "with-group":
		ts.Check(unix.Kill(-j.cmd.Process.Pid, unix.SignalNum(args[1])))
	case is("loses-output", 0):
		ts.Check(j.far.Close())
		<-j.closed
	case is("exits", 1):
		if got := j.wait(ts); strconv.Itoa(got) != args[1] {
			ts.Fatalf("exit status %d, want %s", got, args[1])
		}
	default:
		ts.Fatalf("unknown use of job: %q", args)
	}
}

// wait returns the exit status as a shell gives it, and makes the job's output the script's stdout.
func (j *job) wait(ts *testscript.TestScript) int {
	eventually(ts, "the job to exit and its output to close", func() bool {
		var info unix.Siginfo
		ts.Check(unix.Waitid(unix.P_PID, j.cmd.Process.Pid, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil))
		select {
		case <-j.closed:
			return info.Signo != 0
		default:
			return false
		}
	})
	_ = j.cmd.Wait()
	fmt.Fprint(ts.Stdout(), j.output.String())
	if status := j.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return j.cmd.ProcessState.ExitCode()
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
