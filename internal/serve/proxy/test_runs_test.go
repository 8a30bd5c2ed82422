package proxy_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/serve/proxy"
)

type event struct {
	text string
	at   time.Time
}

// eventList notes what an observer is told, and the calls that the test makes.
type eventList struct {
	mu     sync.Mutex
	events []event
}

func (l *eventList) add(text string, at time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.events = append(l.events, event{text, at})
}

func (l *eventList) ApplyHasEnded()               { l.add("ENDED", time.Now()) }
func (l *eventList) RunStartedAt(start time.Time) { l.add("RUN", start) }

func (*eventList) WasWrittenSince(_ time.Time, _ string, stateJSON []byte) bool {
	return string(stateJSON) == "written"
}

// inOrder returns the events in the order of their times, up to the last call.
func (l *eventList) inOrder() string {
	slices.SortStableFunc(l.events, func(a, b event) int { return a.at.Compare(b.at) })
	var texts []string
	for _, event := range l.events {
		texts = append(texts, event.text)
	}
	return strings.TrimSuffix(strings.Join(texts, ", "), ", ENDED")
}

// callOfTestRun returns the provider call that a word in a test case stands for.
func callOfTestRun(t *testing.T, word, argument string) (protocol.RPC, string) {
	t.Helper()
	object, existing := &pb.DynamicValue{Msgpack: []byte{0x80}}, &pb.DynamicValue{Msgpack: []byte{0x81}}
	encode := func(request proto.Message) string {
		encoded, err := proto.Marshal(request)
		if err != nil {
			t.Fatal(err)
		}
		return string(encoded)
	}
	switch word {
	case "validate":
		return protocol.ValidateResource, encode(&pb.ConfigRequest{TypeName: argument})
	case "plan":
		return protocol.Plan, encode(&pb.PlanRequest{TypeName: argument, Config: object})
	case "plan-existing":
		return protocol.Plan, encode(&pb.PlanRequest{TypeName: argument, Config: existing, Prior: existing})
	case "plan-replacement":
		return protocol.Plan, encode(&pb.PlanRequest{TypeName: argument, Config: existing})
	case "write":
		return protocol.Apply, encode(&pb.ApplyRequest{TypeName: argument, Planned: object})
	case "destroy":
		return protocol.Apply, ""
	case "upgrade":
		return protocol.UpgradeState, encode(&pb.UpgradeRequest{State: &pb.UpgradeRequest_RawState{Json: []byte(argument)}})
	default:
		return rpcsByName[word], argument
	}
}

func TestFindsTheRunsOfATest(t *testing.T) {
	// Each step is "CONNECTION CALL [ARGUMENT]", or an event that must be reported for the next call. The argument is a
	// provider configuration, a resource type or a state. The connection s is one that Terraform keeps for a whole file.
	const (
		firstRun       = "RUN, v validate, a configure x, a plan, b configure x, b write, "
		planned        = "s validate, s plan, "
		firstSharedRun = "s configure x, RUN, s validate, " + planned + planned + "s write, "
	)
	for name, test := range map[string]struct {
		blocks  int
		steps   string
		running int
	}{
		"a second run":                        {1, firstRun + "RUN, ENDED, w validate, c configure x", 1},
		"a run that only plans":               {1, "RUN, v validate, a configure x, a plan, RUN, w validate, b configure y", 1},
		"the clean-up":                        {2, firstRun + "ENDED, c configure x", 1},
		"the clean-up with a new token":       {1, firstRun + "ENDED, c configure y", 1},
		"a clean-up that reads":               {2, firstRun + "c configure y, ENDED, c read", 1},
		"a clean-up that does not read":       {0, firstRun + "c configure y, c plan, d configure z, ENDED, d destroy", 2},
		"a second alias in the same apply":    {2, firstRun + "c configure y, c write", 2},
		"a replacement in the same apply":     {1, firstRun + "b destroy, b write", 1},
		"validation in the midst of an apply": {1, firstRun + "b validate, b plan, b write", 1},

		"shared: the clean-up":                   {1, firstSharedRun + "ENDED, s upgrade written, s destroy", 1},
		"shared: an older object is deleted":     {1, firstSharedRun + "s upgrade older, s destroy", 1},
		"shared: a second resource":              {1, firstSharedRun + planned + "s write", 1},
		"shared: an overridden resource":         {1, firstSharedRun + "s validate, " + planned + "s write", 1},
		"shared: an update that came to nothing": {1, firstSharedRun + "s validate, s plan-existing, " + planned + "s write", 1},
		"shared: a run with an empty state":      {1, firstSharedRun + "RUN, s validate, " + planned + planned + "ENDED, s write", 1},
		"shared: a run that only plans":          {1, "s configure x, RUN, s validate, " + planned + "RUN, s validate, " + planned + planned + "s write", 1},
		"shared: a run that replaces": {
			1, firstSharedRun + "RUN, s validate, ENDED, s upgrade written, s validate, s plan-existing, s plan-replacement, s destroy, " + planned + "s write", 1,
		},
		"shared: the next file": {1, firstSharedRun + "ENDED, s upgrade written, s destroy, ENDED, n configure x", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			group, seen := &proxy.ProviderProcessGroup{}, &eventList{}
			group.ObserveTestRuns(seen)
			provider, address := serve(t, group, test.blocks)
			provider.isConfiguredInTestFile = strings.HasPrefix(name, "shared")
			connections := map[string]*grpc.ClientConn{}
			for step := range strings.SplitSeq(test.steps, ", ") {
				words := append(strings.Fields(step), "")
				if len(words) == 2 {
					continue
				}
				if connections[words[0]] == nil {
					connections[words[0]] = dial(t, address)
				}
				rpc, request := callOfTestRun(t, words[1], words[2])
				call(t, connections[words[0]], rpc, request)
				seen.add(step, time.Now())
			}
			if got := running(provider); len(got) != test.running {
				t.Errorf("running: %v", got)
			}
			if provider.isConfiguredInTestFile && len(provider.started) > len(connections)+1 {
				t.Errorf("%d processes were started for %d connections", len(provider.started), len(connections))
			}
			group.ReportLastTestRuns()
			if got := seen.inOrder(); got != test.steps {
				t.Errorf("got %s", got)
			}
		})
	}
}
