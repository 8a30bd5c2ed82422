package probe_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

const chain = `
variable "secret" { sensitive = true }
resource "test_other" "base" { name = "${var.secret}/base" }
resource "test_thing" "a" {
  name = "a"
  zone = test_other.base.id
}`

func chainWorld(t *testing.T) *world {
	w := newWorld(t, providertest.FakeResourceType{Schema: schemaWith(optional("zone", cty.String), optional("note", cty.String))})
	w.env = []string{"TF_VAR_secret=" + secret, "TEST_ENDPOINT=one"}
	return w
}

// killAt leaves the API and the journal as they are just after the nth apply has reached the API.
func (w *world) killAt(n int) (reached bool) { return w.killAtIn(chain, n) }

func (w *world) killAtIn(text string, n int) (reached bool) {
	var records map[string]string
	applies := 0
	w.around = func(rpc protocol.RPC, call func() ([]byte, error)) ([]byte, error) {
		if records != nil {
			return nil, errors.New("killed")
		}
		response, err := call()
		if rpc == protocol.Apply {
			if applies++; applies == n {
				records = w.records()
			}
		}
		return response, err
	}
	w.run(w.t.Context(), text)
	w.around = nil
	for path := range w.records() {
		w.must(os.Remove(path))
	}
	for path, text := range records {
		w.must(os.WriteFile(path, []byte(text), 0o600))
	}
	return records != nil
}

func TestTheNextRunCleansUpAfterAKillAtAnyWrite(t *testing.T) {
	for n := 1; ; n++ {
		w := chainWorld(t)
		if !w.killAt(n) {
			if n < 10 {
				t.Errorf("only %d writes", n)
			}
			return
		}
		// With every type skipped, nothing but the clean-up can remove an object.
		w.options.Skip = []string{"*"}
		if closing := fmt.Sprint(w.probe(chain).Closing); !strings.Contains(closing, "cleaned up") {
			t.Errorf("after write %d: %s", n, closing)
		}
	}
}

func TestACleanUpWaitsForItsOwnAccountAndSecret(t *testing.T) {
	for variable, want := range map[string]string{"TEST_ENDPOINT=two": "that this run does not have", "TF_VAR_secret=another-secret": "no longer has"} {
		w := chainWorld(t)
		w.killAt(3)
		own := w.env
		w.options.Skip, w.env = []string{"*"}, append(own[:2:2], variable)
		if left := fmt.Sprint(w.run(t.Context(), chain).Left); !strings.Contains(left, want) || len(w.provider.RemoteObjectKeys()) == 0 {
			t.Errorf("%s: left %s, stored %v", variable, left, w.provider.RemoteObjectKeys())
		}
		w.env = own
		w.probe(chain)
	}
}

func TestAnInterruptStillCleansUp(t *testing.T) {
	w := chainWorld(t)
	ctx, interrupt := context.WithCancelCause(t.Context())
	defer interrupt(nil)
	w.options.Progress = func(probe.Progress) { interrupt(probe.ErrInterrupted) }
	outcome := w.run(ctx, chain)
	if outcome.Closing[0] != probe.ErrInterrupted.Error() || len(w.provider.RemoteObjectKeys())+len(w.records()) > 0 ||
		w.provider.CallCount(protocol.Apply) != 4 {
		t.Errorf("%v, stored %v, %d applies", outcome.Closing, w.provider.RemoteObjectKeys(), w.provider.CallCount(protocol.Apply))
	}
}

func TestWhatCannotBeDestroyedIsListedAndTriedAgain(t *testing.T) {
	locked := true
	w := newWorld(t, providertest.FakeResourceType{Refuse: func(_, written cty.Value) []*pb.Diagnostic {
		return refusal(locked && written.IsNull(), "it is locked")
	}})
	if left := withoutMarks(fmt.Sprint(w.run(t.Context(), oneThing).Left)); !strings.Contains(left, `test_thing.a it could not be destroyed: it is locked (id "aMARK"); the next probe looks at it again`) {
		t.Error(left)
	}
	locked, w.options.Skip = false, []string{"*"}
	w.probe(oneThing)
}

func TestSwitchesThatKeepAnObjectAreUndone(t *testing.T) {
	for _, name := range []string{"deletion_protection", "frozen"} {
		w := newWorld(t, providertest.FakeResourceType{Schema: schemaWith(optional(name, cty.Bool)), Refuse: func(old, written cty.Value) []*pb.Diagnostic {
			return refusal(written.IsNull() && !compare.IsNullOrZeroValue(old.GetAttr(name)), "it is protected")
		}})
		if outcome := w.probe(oneThing); outcome.Table[0].Tried != 1 {
			t.Errorf("%s: %s", name, gaps(outcome))
		}
	}
}

func TestACrashCostsOneArgument(t *testing.T) {
	outcome := func() probe.RunResult {
		crashes := false
		w := newWorld(t, providertest.FakeResourceType{Store: drops("size"), Validate: func(config cty.Value) []*pb.Diagnostic {
			crashes = !config.GetAttr("enabled").IsNull()
			return nil
		}})
		w.around = func(rpc protocol.RPC, call func() ([]byte, error)) ([]byte, error) {
			if response, err := call(); !crashes || rpc != protocol.ValidateResource {
				return response, err
			}
			return nil, errors.New("connection closed")
		}
		return w.probe(oneThing)
	}()
	if !strings.Contains(gaps(outcome), "test_thing.enabled trying it made the provider crash") || !strings.Contains(brief(outcome), "dropped size") {
		t.Errorf("%s, %s", brief(outcome), gaps(outcome))
	}
}

func TestAnObjectThatCrashesItsProviderIsDestroyedUnread(t *testing.T) {
	poisoned := false
	w := newWorld(t, providertest.FakeResourceType{Schema: schemaWith(optional("size", cty.Number)), Refuse: func(_, written cty.Value) []*pb.Diagnostic {
		poisoned = !compare.ValueAtPath(written, cty.GetAttrPath("size")).IsNull()
		return nil
	}})
	w.around = func(rpc protocol.RPC, call func() ([]byte, error)) ([]byte, error) {
		if response, err := call(); !poisoned || rpc != protocol.Apply && rpc != protocol.Read {
			return response, err
		}
		return nil, errors.New("connection closed")
	}
	if got := gaps(w.probe(oneThing)); !strings.Contains(got, "size trying it made the provider crash") {
		t.Error(got)
	}
}
