package peer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func procPath(pid int, fileName string) string { return fmt.Sprintf("/proc/%d/%s", pid, fileName) }

// DescribeProcess returns a running process's executable, working folder, arguments and environment. It fails for another
// user's process.
func DescribeProcess(pid int) (Process, error) {
	executable, executableErr := os.Readlink(procPath(pid, "exe"))
	dir, dirErr := os.Readlink(procPath(pid, "cwd"))
	args, argsErr := readNULSeparatedStrings(procPath(pid, "cmdline"))
	env, envErr := readNULSeparatedStrings(procPath(pid, "environ"))
	if err := errors.Join(executableErr, dirErr, argsErr, envErr); err != nil {
		return Process{}, err
	}
	return Process{Executable: executable, Dir: dir, Args: args[min(1, len(args)):], Env: env}, nil
}

func readNULSeparatedStrings(path string) ([]string, error) {
	content, err := os.ReadFile(path)
	if len(content) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(content), "\x00"), "\x00"), err
}

// DescribeHowProcessIsIsolated describes how another process's privileges or namespaces differ from those of the current
// process, with a phrase such as "in another network namespace". It returns "" if it finds no difference.
func DescribeHowProcessIsIsolated(pid int) string {
	for _, link := range []struct{ name, difference string }{
		{"ns/user", "in another user namespace"}, {"ns/net", "in another network namespace"}, {"ns/pid", "in another process namespace"},
		{"ns/mnt", "in another mount namespace"}, {"ns/ipc", "in another IPC namespace"}, {"ns/uts", "under another host name"},
		{"root", "under another root folder"},
	} {
		ours, _ := os.Readlink(procPath(os.Getpid(), link.name))
		if theirs, _ := os.Readlink(procPath(pid, link.name)); theirs != ours {
			return link.difference
		}
	}
	ours, theirs := readProcStatusFields(os.Getpid()), readProcStatusFields(pid)
	for _, field := range []struct{ name, difference string }{
		{"Uid", "as another user"}, {"Gid", "in another group"}, {"Groups", "in other groups"}, {"Umask", "with another umask"},
		{"CapEff", "with other capabilities"}, {"NoNewPrivs", "in a sandbox"}, {"Seccomp_filters", "in a sandbox"},
	} {
		if ours[field.name] != theirs[field.name] {
			return field.difference
		}
	}
	return ""
}

func readProcStatusFields(pid int) map[string]string {
	status := map[string]string{}
	content, _ := os.ReadFile(procPath(pid, "status"))
	for line := range strings.Lines(string(content)) {
		name, value, _ := strings.Cut(line, ":")
		status[name] = value
	}
	return status
}

// FindOtherProcessWithFileOpen returns the PID of another process that has the file open, or 0 if it finds none. The
// path must not contain symbolic links.
func FindOtherProcessWithFileOpen(path string) (pid int) {
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); target != path {
			continue
		}
		if pid, _ := strconv.Atoi(strings.Split(descriptor, "/")[2]); pid != os.Getpid() {
			return pid
		}
	}
	return 0
}
