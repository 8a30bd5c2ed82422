package peer

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// lsof runs the lsof program with the given arguments, and returns every value of one output field. For example, the
// field letter "n" gives the names of the open files.
func lsof(outputFieldLetter string, lsofArgs ...string) []string {
	return runLsofAndReadField("/usr/sbin/lsof", outputFieldLetter, lsofArgs...)
}

// DescribeProcess returns a running process's executable, working folder, arguments and environment. It fails for another
// user's process.
func DescribeProcess(pid int) (Process, error) {
	// kern.procargs2 holds the number of arguments, the executable's path with padding, the arguments
	// and the environment.
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	dirs := lsof("n", "-a", "-p", strconv.Itoa(pid), "-d", "cwd")
	programs := lsof("n", "-a", "-p", strconv.Itoa(pid), "-d", "txt")
	const countSize = 4
	if err != nil || len(raw) < countSize || len(dirs) == 0 || len(programs) == 0 {
		return Process{}, errors.Join(errors.New("the process cannot be read"), err)
	}
	count := int(binary.NativeEndian.Uint32(raw))
	_, rest, _ := strings.Cut(string(raw[countSize:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	if count < 1 || count > len(words) {
		return Process{}, errors.New("the process's arguments cannot be read")
	}
	env := words[count:]
	if end := slices.Index(env, ""); end >= 0 {
		env = env[:end]
	}
	return Process{Executable: programs[0], Dir: dirs[0], Args: words[1:count], Env: env}, nil
}

// DescribeHowProcessIsIsolated describes how another process's privileges differ from those of the current process,
// with a phrase such as "as another user". It returns "" if they do not differ. macOS does not show another process's
// umask or sandbox, so this function cannot compare those. tfwitness can still notice a umask or sandbox that a wrapper
// script sets for Terraform, because other code reads the text of that script.
func DescribeHowProcessIsIsolated(pid int) string {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	switch {
	case err != nil || int(info.Eproc.Ucred.Uid) != os.Geteuid():
		return "as another user"
	case int(info.Eproc.Pcred.P_rgid) != os.Getgid():
		return "in another group"
	default:
		return ""
	}
}

// FindOtherProcessWithFileOpen returns the PID of another process that has the file open, or 0 if it finds none.
func FindOtherProcessWithFileOpen(path string) (pid int) {
	for _, text := range lsof("p", "--", path) {
		if pid, _ := strconv.Atoi(text); pid != os.Getpid() {
			return pid
		}
	}
	return 0
}
