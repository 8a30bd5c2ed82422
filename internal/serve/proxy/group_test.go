package proxy_test

import (
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/serve/proxy"
)

var rpcsByName = map[string]protocol.RPC{
	"configure": protocol.Configure, "read": protocol.Read, "plan": protocol.Plan, "apply": protocol.Apply,
	"data": protocol.ReadDataSource, "open": protocol.OpenEphemeral, "close": protocol.CloseEphemeral,
}

// running returns the configurations of the processes that have not ended.
func running(providers ...*echoProvider) []string {
	var configs []string
	for _, provider := range providers {
		for _, process := range provider.processes() {
			if !process.Exited() {
				configs = append(configs, *process.config.Load())
			}
		}
	}
	return configs
}

func TestEndsProcessesWhenTheEngineWould(t *testing.T) {
	// Each call is "INSTANCE RPC [CONFIGURATION]". An instance in capitals belongs to a second provider.
	for name, test := range map[string]struct {
		blocks  int
		calls   string
		running []string
	}{
		"the same configuration again":     {2, "a configure x, a plan, b configure x", []string{"x"}},
		"one that was unknown in the plan": {2, "a configure ?, a plan, b configure x", []string{"x"}},
		"a new token for the only block":   {1, "a configure old, a plan, b configure new", []string{"new"}},
		"new tokens for both blocks":       {2, "a configure x, a plan, b configure y, b plan, c configure z", []string{"z"}},
		"only a data source":               {0, "a configure x, a data, b configure x", []string{"x"}},
		"a closed ephemeral resource":      {0, "a configure x, a open, a close, b configure x", []string{"x"}},
		"another provider's plan":          {1, "A configure other, A read, a configure x, a plan, b configure x, b plan, b apply", []string{"x"}},

		"two aliases in one walk":            {2, "a configure x, a plan, b configure y", []string{"x", "y"}},
		"a twin that has done nothing yet":   {2, "a configure x, b configure x", []string{"x", "x"}},
		"an open ephemeral resource":         {0, "a configure x, a open, b configure x", []string{"x", "x"}},
		"one that has applied":               {0, "a configure x, a plan, a apply, b configure x", []string{"x", "x"}},
		"a data source read during an apply": {1, "a configure x, a read, A configure other, A data, b configure x, b plan, b apply", []string{"x", "other"}},
		"one that is used after all":         {2, "a configure x, a plan, b configure x, a plan", []string{"x", "x"}},
	} {
		t.Run(name, func(t *testing.T) {
			group := &proxy.ProviderProcessGroup{}
			first, firstAddress := serve(t, group, test.blocks)
			second, secondAddress := serve(t, group, 1)
			instances := map[string]*grpc.ClientConn{}
			for step := range strings.SplitSeq(test.calls, ", ") {
				words := append(strings.Fields(step), "")
				if instances[words[0]] == nil && words[0] == strings.ToLower(words[0]) {
					instances[words[0]] = dial(t, firstAddress)
				} else if instances[words[0]] == nil {
					instances[words[0]] = dial(t, secondAddress)
				}
				call(t, instances[words[0]], rpcsByName[words[1]], words[2])
			}
			if got := running(first, second); !slices.Equal(got, test.running) {
				t.Errorf("running: %v", got)
			}
		})
	}
}

func TestResumesARetiredProcess(t *testing.T) {
	group := &proxy.ProviderProcessGroup{}
	provider, address := serve(t, group, 1)
	planning, applying := dial(t, address), dial(t, address)
	call(t, planning, protocol.Configure, "x")
	call(t, applying, protocol.Configure, "x")
	processes := provider.processes()
	if resumed, err := processes[0].resume(t.Context()); err != nil || resumed != processes[1] {
		t.Errorf("its successor does not take its calls: %v", err)
	}
	group.StopConfiguredProcessesAllowingRestart()
	resumed, err := processes[0].resume(t.Context())
	if err != nil || resumed != provider.processes()[2] || !slices.Equal(running(provider), []string{"x"}) {
		t.Errorf("no process was configured anew: %v", err)
	}
}
