package things

import (
	"bytes"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
)

// The plugin server replaces os.Stdout and os.Stderr with pipes that it carries over gRPC.
var processStdout, processStderr = os.Stdout, os.Stderr

// Start notes the process in the journal, and does what $PROVOKE_AT_START says.
func Start(name, version string) {
	_, reattach := os.LookupEnv("TF_REATTACH_PROVIDERS")
	record("started %s %s reattach=%t", name, version, reattach)
	misbehave(os.Getenv("PROVOKE_AT_START"))
}

// HoldLock locks the file $PROVIDER_LOCK for the life of the process, as a provider does that
// keeps a tunnel's port or a database file. It fails if another process has the lock.
func HoldLock() error {
	path := os.Getenv("PROVIDER_LOCK")
	if path == "" {
		return nil
	}
	descriptor, err := syscall.Open(path, syscall.O_CREAT|syscall.O_RDWR, 0o644)
	if err != nil {
		return err
	}
	return syscall.Flock(descriptor, syscall.LOCK_EX|syscall.LOCK_NB)
}

func misbehave(how string) {
	switch how {
	case "crash":
		panic("provoked by the test")
	case "exit":
		os.Exit(7)
	case "deafness":
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP)
	case "garbage":
		garbage := "\x00\xff\xfe\x1b[2J not a log line\n{\"@level\":\"debug\",\"tf_http_op_type\":[]}\n{\"@message\":\n[DEBUG] ---[ RESPONSE ]---\n"
		for _, stream := range []*os.File{processStdout, processStderr, os.Stdout, os.Stderr} {
			fmt.Fprint(stream, garbage)
		}
	case "flood":
		// Far more than a pipe holds, so the provider stalls unless every stream is drained.
		lines := strings.Repeat("[DEBUG] "+strings.Repeat("flood ", 170)+"\n", 8<<10)
		for _, stream := range []*os.File{processStdout, processStderr, os.Stdout, os.Stderr} {
			fmt.Fprint(stream, lines)
		}
		_, _ = processStderr.Write(append(bytes.Repeat([]byte("x"), 40<<20), '\n'))
	}
}

// record appends a line to $PROVIDER_JOURNAL, where tests read what provider processes did.
func record(format string, args ...any) {
	path := os.Getenv("PROVIDER_JOURNAL")
	if path == "" {
		return
	}
	journal, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		panic(err)
	}
	defer journal.Close()
	fmt.Fprintf(journal, format+"\n", args...)
}
