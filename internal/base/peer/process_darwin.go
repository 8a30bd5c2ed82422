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

// lsof returns the values of one field, such as 'n' for a name, in the files that the arguments select.
func lsof(field string, args ...string) []string { return runLsof("/usr/sbin/lsof", field, args...) }

// Describe returns a running process's executable, working folder, arguments and environment. It fails for another
// user's process.
func Describe(pid int) (Process, error) {
	// kern.procargs2 holds the number of arguments, the executable's path with padding, the arguments and the
	// environment.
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

// IsolationDifference returns how a process's rights differ from ours, such as "as another user", or "" if they do not.
// macOS does not show another process's umask or sandbox. Those are detected by reading the wrapper script that
// would set them.
func IsolationDifference(pid int) string {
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

// ProcessWithFileOpen returns a process other than this one that has a file open, or 0 if none can be seen.
func ProcessWithFileOpen(path string) int {
	for _, text := range lsof("p", "--", path) {
		if pid, _ := strconv.Atoi(text); pid != os.Getpid() {
			return pid
		}
	}
	return 0
}
