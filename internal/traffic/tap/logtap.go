// Package tap reads a provider process's log. It chooses the environment variables that make the provider log its
// HTTP exchanges, and finds those exchanges in the log. It also passes the log on to the user's TF_LOG output.
package tap

import (
	"path"
	"time"

	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/logformat"
)

// pipeLag is how long a provider's log line is assumed to wait in the pipe, at most, before we read it.
const pipeLag = 250 * time.Millisecond

// LogTap reads the output of one provider process, finds the HTTP exchanges in it, and forwards it to the user's
// log. Line and Flush are not safe for concurrent use; the other methods are.
type LogTap struct {
	source    string
	user      *UserLog
	forwarder logForwarder
	calls     callSpans
	// parser finds HTTP exchanges in the log, and emit receives them. Both are nil if the log is only forwarded.
	emit   func(*traffic.Exchange)
	parser *logformat.Parser
}

// NewTap returns a LogTap for one provider process. source is the provider's address, and program is the name of
// its executable. Each HTTP exchange goes to emit, which must be safe for concurrent use. If emit is nil, the log
// is only forwarded.
func (u *UserLog) NewTap(source, program string, emit func(*traffic.Exchange)) *LogTap {
	t := &LogTap{source: source, user: u, forwarder: logForwarder{user: u, logger: u.provider.Named(program)}, emit: emit}
	if emit != nil {
		t.parser = logformat.NewParser(path.Base(source), emit, t.calls.runningAt)
	}
	return t
}

// CallBegins records that the provider has begun to serve a call, and returns a function to call when it ends. The
// log parser uses this to tell which HTTP requests can no longer get a response.
func (t *LogTap) CallBegins() (ends func()) {
	if t.parser == nil {
		return func() {}
	}
	return t.calls.begin()
}

// Line handles one line of the provider process's standard error, which is where it writes its log.
func (t *LogTap) Line(line []byte) {
	if t.parser != nil {
		t.parser.AddLine(line, positionOfLineJustRead())
	}
	t.forwarder.forward(line)
}

// Stdout handles a line that the provider printed to os.Stdout, which go-plugin sends to the engine over gRPC.
func (t *LogTap) Stdout(line []byte) { t.user.forwardPrinted(t.source+":stdout", line) }

// Stderr handles a line that the provider printed to os.Stderr, which go-plugin sends to the engine over gRPC.
// Kubernetes' client library prints its API's warnings there.
func (t *LogTap) Stderr(line []byte) {
	if t.emit != nil {
		if e, isWarning := logformat.ParseClientGoWarning(string(line), positionOfLineJustRead()); isWarning {
			t.emit(e)
		}
	}
	t.user.forwardPrinted(t.source+":stderr", line)
}

// Flush is called when the provider's log has ended. It emits the last exchange, and the requests that never got a
// response.
func (t *LogTap) Flush() {
	if t.parser != nil {
		t.parser.Flush()
	}
}

func positionOfLineJustRead() logformat.EntryPosition {
	return logformat.EntryPosition{Time: time.Now(), Lag: pipeLag}
}
