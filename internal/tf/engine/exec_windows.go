package engine

import "os"

// Exec runs tofu or terraform, and returns its exit status. Windows cannot replace a running process as Unix does, so
// the program runs as a child process.
func (e Engine) Exec(args []string) (int, error) {
	signals := CatchSignals()
	defer signals.StopForwarding()
	return e.Run(args, os.Environ(), signals, nil)
}

// isForegroundProcessGroup always returns true, because Windows sends Ctrl-C to every process of the console.
func isForegroundProcessGroup() bool { return true }
