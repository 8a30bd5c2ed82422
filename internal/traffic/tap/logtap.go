// Package tap reads what a provider process writes. It chooses the variables that make the provider
// log its exchanges, finds the exchanges in its output, and passes that output on to the user's log.
package tap

import (
	"path"
	"time"

	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/logformat"
)

// pipeLag allows for a line that waited in the pipe before we read it.
const pipeLag = 250 * time.Millisecond

// LogTap reads the output of one provider process. Line and Flush are not safe for concurrent use;
// the other methods are.
type LogTap struct {
	source    string
	user      *UserLog
	forwarder forwarder
	calls     callSpans
	// emit and parser are nil when the exchanges are not wanted.
	emit   func(*traffic.Exchange)
	parser *logformat.Parser
}

// NewTap returns the tap for one process. source is the provider's address, and program the name of
// its executable. Each exchange goes to emit, which must be safe for concurrent use. With a nil
// emit the tap only forwards.
func (u *UserLog) NewTap(source, program string, emit func(*traffic.Exchange)) *LogTap {
	t := &LogTap{source: source, user: u, forwarder: forwarder{user: u, logger: u.provider.Named(program)}, emit: emit}
	if emit != nil {
		t.parser = logformat.NewParser(path.Base(source), emit, t.calls.runningAt)
	}
	return t
}

// CallBegins notes that the provider has been given a call, and returns the function that notes its
// end. This tells which requests can no longer get a response.
func (t *LogTap) CallBegins() (ends func()) {
	if t.parser == nil {
		return func() {}
	}
	return t.calls.begin()
}

// Line takes a line of the process's standard error.
func (t *LogTap) Line(line []byte) {
	if t.parser != nil {
		t.parser.Line(line, justRead())
	}
	t.forwarder.forward(line)
}

// Stdout takes a line that the provider printed to os.Stdout, which go-plugin redirects.
func (t *LogTap) Stdout(line []byte) { t.user.forwardPrinted(t.source+":stdout", line) }

// Stderr is like Stdout, for os.Stderr. Kubernetes' client library prints its API's warnings there.
func (t *LogTap) Stderr(line []byte) {
	if t.emit != nil {
		if e, isWarning := logformat.ReadPrinted(string(line), justRead()); isWarning {
			t.emit(e)
		}
	}
	t.user.forwardPrinted(t.source+":stderr", line)
}

// Flush hands over the last exchange, and the requests that got no response, once the log has ended.
func (t *LogTap) Flush() {
	if t.parser != nil {
		t.parser.Flush()
	}
}

func justRead() logformat.Place { return logformat.Place{Time: time.Now(), Lag: pipeLag} }
