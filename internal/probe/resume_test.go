package probe_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// cleanUp runs a probe that only cleans up. It returns what that lists, and how many writes it made.
func (w *world) cleanUp(text string) (left string, applies int) {
	w.options.Skip = []string{"*"}
	before := w.provider.CallCount(protocol.Apply)
	outcome := w.run(w.t.Context(), text)
	return fmt.Sprint(outcome.Left), w.provider.CallCount(protocol.Apply) - before
}

func TestACleanUpWritesNothingInAnotherAccount(t *testing.T) {
	for n := 1; n <= 5; n++ {
		w := chainWorld(t)
		w.env = append(w.env, "TEST_TOKEN=sandbox-4f1c9a27")
		w.killAt(n)
		sandbox := w.provider

		w.provider = chainWorld(t).provider
		w.env = append(w.env, "TEST_TOKEN=production-4f1c9a27")
		recorded := len(w.records())
		left, applies := w.cleanUp(chain)
		if applies > 0 || strings.Count(left, "with other credentials") != recorded || len(w.records()) != recorded {
			t.Errorf("after write %d: %d writes, and left %s", n, applies, left)
		}

		// The credentials are new again, but the first copy shows whose account this is.
		w.provider = sandbox
		w.env = append(w.env, "TEST_TOKEN=renewed-4f1c9a27")
		if n > 1 {
			w.probe(chain)
		}
	}
}

func TestALoginInAFileCountsAsOtherCredentials(t *testing.T) {
	home := t.TempDir()
	login := filepath.Join(home, ".test-token")
	w := chainWorld(t)
	w.env = append(w.env, "HOME="+home)
	w.must(os.WriteFile(login, []byte("sandbox"), 0o600))
	w.killAt(3)

	w.provider = chainWorld(t).provider
	w.must(os.WriteFile(login, []byte("production"), 0o600))
	if left, applies := w.cleanUp(chain); applies > 0 || !strings.Contains(left, "with other credentials") {
		t.Errorf("%d writes, and left %s", applies, left)
	}
}

func TestACleanUpDoesNotTrustAShortID(t *testing.T) {
	const source = `
resource "test_thing" "a" { name = "a" }
resource "test_other" "b" {
  name       = "b"
  depends_on = [test_thing.a]
}`
	for _, test := range []struct {
		id string
		// isTaken gives the id to a stranger's object before the clean-up.
		isTaken, isDestroyed bool
	}{
		{id: "7", isDestroyed: true},
		{id: "12345678901", isTaken: true},
		{id: "123456789012", isTaken: true, isDestroyed: true},
	} {
		schema := schemaWith()
		w := newWorld(t, providertest.FakeResourceType{Schema: schema, ID: func(cty.Value) string { return test.id }})
		w.killAtIn(source, 2)
		if test.isTaken {
			w.provider.SetRemoteObject("test_thing", test.id, providertest.ObjectFromHCL(schema, fmt.Sprintf(`{ id = %q, name = "renamed" }`, test.id)))
		}
		left, _ := w.cleanUp(source)
		isListed := strings.Contains(left, "cannot prove that the object with this id")
		if w.provider.RemoteObject("test_thing", test.id).IsNull() != test.isDestroyed || isListed == test.isDestroyed {
			t.Errorf("%+v: left %s", test, left)
		}
	}
}

// The sample is the journal that release c208334 left when it was killed at its second write.
func TestTheJournalOfAnOlderReleaseIsListedAndNotDestroyed(t *testing.T) {
	const source = `
resource "test_other" "base" { name = "base" }
resource "test_thing" "a" {
  name = "a"
  zone = test_other.base.id
}`
	w := chainWorld(t)
	w.prepare(source).Close()
	folders, _ := filepath.Glob(filepath.Join(w.options.JournalDir, "*"))
	w.must(os.CopyFS(folders[0], os.DirFS(filepath.Join("testdata", "journal-c208334"))))
	w.provider.SetRemoteObject("test_other", "base", providertest.ObjectFromHCL(schemaWith(optional("link", cty.String)), `{ id = "base", name = "base" }`))

	left, applies := w.cleanUp(source)
	if applies > 0 || strings.Count(left, "an older release recorded it under its configured name") != 2 || !strings.Contains(left, `(id "base")`) {
		t.Errorf("%d writes, and left %s", applies, left)
	}

	// A probe works beside those records, and keeps them.
	w.options.Skip = nil
	outcome := w.run(t.Context(), source)
	isKept := compare.IDAttribute(w.provider.RemoteObject("test_other", "base")) == "base"
	if outcome.Verified != 2 || len(w.records()) != 2 || !isKept || slices.Contains(outcome.Closing, "every copy was destroyed") {
		t.Errorf("%v, with %v", outcome.Closing, w.provider.RemoteObjectKeys())
	}
}
