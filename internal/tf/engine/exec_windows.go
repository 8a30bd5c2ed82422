package engine

import "os"

// Exec runs the engine in place of this process, and returns its exit status.
func (e Engine) Exec(args []string) (int, error) {
	signals := CatchSignals()
	defer signals.StopForwarding()
	return e.Run(args, os.Environ(), signals, nil)
}

// isForegroundProcessGroup always returns true, because Windows sends Ctrl-C to every process of the console.
func isForegroundProcessGroup() bool { return true }
