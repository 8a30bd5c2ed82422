package tap

import (
	"time"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// LogTap reads the output of one provider process. It finds the exchanges in it, and passes all of
// it on to the user's log. Line and Flush are not safe for concurrent use.
type LogTap struct {
	source    string
	user      *UserLog
	forwarder forwarder
	// parser is nil when the exchanges are not wanted.
	parser *Parser
}

// NewTap returns the tap for one process. source is the provider's address, and program the name of
// its executable. Each exchange goes to emit; with a nil emit the tap only forwards.
func (u *UserLog) NewTap(source, program string, emit func(*traffic.Exchange)) *LogTap {
	t := &LogTap{source: source, user: u, forwarder: forwarder{user: u, logger: u.provider.Named(program)}}
	if emit != nil {
		t.parser = NewParser(emit)
	}
	return t
}

// Line takes a line of the process's standard error.
func (t *LogTap) Line(line []byte) {
	if t.parser != nil {
		t.parser.Line(line, time.Now())
	}
	t.forwarder.forward(line)
}

// Stdout takes a line that the provider printed to os.Stdout, which go-plugin redirects. It may be
// called at the same time as any other method.
func (t *LogTap) Stdout(line []byte) { t.user.forwardPrinted(t.source+":stdout", line) }

// Stderr is like Stdout, for os.Stderr.
func (t *LogTap) Stderr(line []byte) { t.user.forwardPrinted(t.source+":stderr", line) }

// Flush hands over the requests that got no response before the log ended.
func (t *LogTap) Flush() {
	if t.parser != nil {
		t.parser.Flush()
	}
}
