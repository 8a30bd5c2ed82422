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

// ProviderOutputReader reads the output of one provider process, finds the HTTP requests and responses in it, and
// copies the output to the user's TF_LOG log. HandleLogLine and Flush are not safe for concurrent use, but the other
// methods are.
type ProviderOutputReader struct {
	source    string
	user      *TFLogOutput
	forwarder providerLogForwarder
	calls     providerCallTimes
	// emit is called with each HTTP exchange that the parser field finds in the provider's log. Both fields are nil if
	// HTTP exchanges are not being recorded.
	emit   func(*traffic.HTTPExchange)
	parser *logformat.Parser
}

// NewProviderOutputReader returns a reader for the output of one provider process. source is the provider's source
// address, and program is the name of its executable. emit is called with each HTTP exchange, and must be safe for
// concurrent use. If emit is nil, the reader only copies the provider's log to the user's TF_LOG output.
func (u *TFLogOutput) NewProviderOutputReader(source, program string, emit func(*traffic.HTTPExchange)) *ProviderOutputReader {
	t := &ProviderOutputReader{source: source, user: u, forwarder: providerLogForwarder{user: u, logger: u.provider.Named(program)}, emit: emit}
	if emit != nil {
		t.parser = logformat.NewParser(path.Base(source), emit, t.calls.callsRunningAt)
	}
	return t
}

// RecordCallStart records that the provider has begun to handle a gRPC call, and returns a function that records the
// end of that call. The log parser uses these times to stop waiting for responses to the HTTP requests of calls that
// have ended.
func (t *ProviderOutputReader) RecordCallStart() (recordCallEnd func()) {
	if t.parser == nil {
		return func() {}
	}
	return t.calls.recordCallStart()
}

// HandleLogLine handles one line of the provider process's standard error, which is where it writes its log.
func (t *ProviderOutputReader) HandleLogLine(line []byte) {
	if t.parser != nil {
		t.parser.AddLine(line, logEntryPositionWithCurrentTime())
	}
	t.forwarder.forwardLineToUserLog(line)
}

// HandleStdoutLine handles a line that the provider printed to os.Stdout, which go-plugin sends to Terraform over gRPC.
func (t *ProviderOutputReader) HandleStdoutLine(line []byte) {
	t.user.logProviderStdoutOrStderrLine(t.source+":stdout", line)
}

// HandleStderrLine handles a line that the provider printed to os.Stderr, which go-plugin sends to Terraform over gRPC.
// Kubernetes' client library prints its API's warnings there.
func (t *ProviderOutputReader) HandleStderrLine(line []byte) {
	if t.emit != nil {
		if e, isWarning := logformat.ParseClientGoWarning(string(line), logEntryPositionWithCurrentTime()); isWarning {
			t.emit(e)
		}
	}
	t.user.logProviderStdoutOrStderrLine(t.source+":stderr", line)
}

// Flush must be called when the provider's log has ended. It reports the HTTP exchanges that the log parser still
// holds: the last exchange in the log, and any requests that never got a response.
func (t *ProviderOutputReader) Flush() {
	if t.parser != nil {
		t.parser.Flush()
	}
}

func logEntryPositionWithCurrentTime() logformat.EntryPosition {
	return logformat.EntryPosition{Time: time.Now(), Lag: pipeLag}
}
