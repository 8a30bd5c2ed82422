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

// ProviderOutputReader reads the output of one provider process, finds the HTTP exchanges in it, and forwards it to the
// user's log. Line and Flush are not safe for concurrent use; the other methods are.
type ProviderOutputReader struct {
	source    string
	user      *TFLogOutput
	forwarder providerLogForwarder
	calls     providerCallTimes
	// parser finds HTTP exchanges in the log, and emit receives them. Both are nil if the log is only forwarded.
	emit   func(*traffic.Exchange)
	parser *logformat.Parser
}

// NewProviderOutputReader returns a ProviderOutputReader for one provider process. source is the provider's address,
// and program is the name of its executable. Each HTTP exchange goes to emit, which must be safe for concurrent use. If
// emit is nil, the log is only forwarded.
func (u *TFLogOutput) NewProviderOutputReader(source, program string, emit func(*traffic.Exchange)) *ProviderOutputReader {
	t := &ProviderOutputReader{source: source, user: u, forwarder: providerLogForwarder{user: u, logger: u.provider.Named(program)}, emit: emit}
	if emit != nil {
		t.parser = logformat.NewParser(path.Base(source), emit, t.calls.callsRunningAt)
	}
	return t
}

// RecordCallStart records that the provider has begun to serve a call, and returns a function to call when it ends. The
// log parser uses this to tell which HTTP requests can no longer get a response.
func (t *ProviderOutputReader) RecordCallStart() (ends func()) {
	if t.parser == nil {
		return func() {}
	}
	return t.calls.recordCallStart()
}

// HandleLogLine handles one line of the provider process's standard error, which is where it writes its log.
func (t *ProviderOutputReader) HandleLogLine(line []byte) {
	if t.parser != nil {
		t.parser.AddLine(line, positionOfLineJustRead())
	}
	t.forwarder.forward(line)
}

// HandleStdoutLine handles a line that the provider printed to os.Stdout, which go-plugin sends to the engine over gRPC.
func (t *ProviderOutputReader) HandleStdoutLine(line []byte) {
	t.user.forwardPrintedProviderLine(t.source+":stdout", line)
}

// HandleStderrLine handles a line that the provider printed to os.Stderr, which go-plugin sends to the engine over gRPC.
// Kubernetes' client library prints its API's warnings there.
func (t *ProviderOutputReader) HandleStderrLine(line []byte) {
	if t.emit != nil {
		if e, isWarning := logformat.ParseClientGoWarning(string(line), positionOfLineJustRead()); isWarning {
			t.emit(e)
		}
	}
	t.user.forwardPrintedProviderLine(t.source+":stderr", line)
}

// Flush is called when the provider's log has ended. It emits the last exchange, and the requests that never got a
// response.
func (t *ProviderOutputReader) Flush() {
	if t.parser != nil {
		t.parser.Flush()
	}
}

func positionOfLineJustRead() logformat.EntryPosition {
	return logformat.EntryPosition{Time: time.Now(), Lag: pipeLag}
}
