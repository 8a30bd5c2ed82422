package proxy_test

import (
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/serve/proxy"
)

// eventList notes what an observer is told, between the calls that the test makes.
type eventList struct {
	mu     sync.Mutex
	events []string
}

func (l *eventList) add(event string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.events = append(l.events, event)
}

func (l *eventList) ApplyHasEnded() { l.add("ENDED") }
func (l *eventList) RunIsStarting() { l.add("RUN") }

func TestFindsTheRunsOfATest(t *testing.T) {
	create, err := proto.Marshal(&pb.ApplyRequest{Planned: &pb.DynamicValue{Msgpack: []byte{0x80}}})
	if err != nil {
		t.Fatal(err)
	}
	// Each step is "CONNECTION CALL [CONFIGURATION]", or an event that must be reported just before the next call.
	const firstRun = "v validate, RUN, a configure x, a plan, b configure x, b create, "
	for name, test := range map[string]struct {
		blocks  int
		steps   string
		running int
	}{
		"a second run":                        {1, firstRun + "ENDED, w validate, RUN, c configure x", 1},
		"a run that only plans":               {1, "v validate, RUN, a configure x, a plan, w validate, RUN, b configure y", 1},
		"the clean-up":                        {2, firstRun + "ENDED, c configure x", 1},
		"the clean-up with a new token":       {1, firstRun + "ENDED, c configure y", 1},
		"a clean-up that reads":               {2, firstRun + "c configure y, ENDED, c read", 1},
		"a clean-up that does not read":       {0, firstRun + "c configure y, c plan, d configure z, ENDED, d destroy", 2},
		"a second alias in the same apply":    {2, firstRun + "c configure y, c create", 2},
		"a replacement in the same apply":     {1, firstRun + "b destroy, b create", 1},
		"validation in the midst of an apply": {1, firstRun + "b validate, b plan, b create", 1},
	} {
		t.Run(name, func(t *testing.T) {
			group, seen := &proxy.ProviderProcessGroup{}, &eventList{}
			group.ObserveTestRuns(seen)
			provider, address := serve(t, group, test.blocks)
			connections := map[string]*grpc.ClientConn{}
			for step := range strings.SplitSeq(test.steps, ", ") {
				words := append(strings.Fields(step), "")
				if len(words) == 2 {
					continue
				}
				if connections[words[0]] == nil {
					connections[words[0]] = dial(t, address)
				}
				switch conn := connections[words[0]]; words[1] {
				case "validate":
					call(t, conn, protocol.ValidateResource, "")
				case "create":
					call(t, conn, protocol.Apply, string(create))
				case "destroy":
					call(t, conn, protocol.Apply, "")
				default:
					call(t, conn, rpcsByName[words[1]], words[2])
				}
				seen.add(step)
			}
			if got := strings.Join(seen.events, ", "); got != test.steps {
				t.Errorf("got %s", got)
			}
			if got := running(provider); len(got) != test.running {
				t.Errorf("running: %v", got)
			}
		})
	}
}
