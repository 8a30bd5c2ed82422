package relate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/watch/watchtest"
)

var thing = watchtest.SampleResourceHCL

func block(name string, arguments ...string) string {
	return fmt.Sprintf("resource \"test_thing\" %q {\n%s\n}\n", name, strings.Join(arguments, "\n"))
}

func TestNeighbours(t *testing.T) {
	many := func(count int, arguments ...string) string {
		return block("many", append(arguments, fmt.Sprint("count = ", count), `name = "n${count.index}"`)...)
	}
	network := block("network", `name = "net"`)
	for name, test := range map[string]struct {
		own, others string
		// read counts the untouched resources that are read back.
		read       int
		unverified string
	}{
		"strangers":                         {"", many(30), 0, ""},
		"one that refers to it":             {"", many(30) + block("b", `name = "b"`, `note = "a"`), 1, ""},
		"one that it refers to":             {`note = "n7"`, many(30), 1, ""},
		"one with its id":                   {"", block("twin", `name = "a"`, "lifecycle { ignore_changes = all }"), 1, ""},
		"a few on the same object":          {`zone = "net"`, network + many(3, `zone = "net"`), 4, ""},
		"many on the same network":          {`zone = "net"`, network + many(30, `zone = "net"`), 1, ""},
		"a shared word that names none":     {`zone = "east"`, many(3, `zone = "east"`), 0, ""},
		"more than a small change is worth": {"", many(30, `note = "a"`), 20, "10 untouched resources"},
	} {
		for _, commands := range [][]string{{"apply"}, {"plan -out=saved", "apply saved"}} {
			t.Run(name+"/"+commands[0], func(t *testing.T) {
				if name == "one with its id" && len(commands) > 1 {
					// The state of a saved plan cannot tell which of the two was written.
					test.read = 0
				}
				estate := watchtest.New(t, providertest.FakeResourceType{})
				estate.Run("apply", thing(test.own)+test.others)
				read, unverified := 0, ""
				for _, command := range commands {
					result := estate.Run(command, thing(test.own, "size = 2")+test.others)
					read = result.Verified - 1
					for _, entry := range result.Unverified {
						unverified = entry.Address
					}
				}
				if read != test.read || unverified != test.unverified {
					t.Errorf("read %d, and left %q", read, unverified)
				}
			})
		}
	}
}

// membership is an API in which a thing with a note is a membership: it adds its zone to the groups
// of the thing that the note names. It is gone once that thing is written without the group.
type membership struct {
	estate  *watchtest.SimulatedProject
	members map[string]cty.Value
}

func (m *membership) store(_, written cty.Value) cty.Value {
	if note := written.GetAttr("note"); !note.IsNull() {
		owner := providertest.WithAttribute(m.members[note.AsString()], "groups", cty.TupleVal([]cty.Value{written.GetAttr("zone")}))
		m.estate.Provider.SetRemoteObject(watchtest.Type, note.AsString(), owner)
	} else if name := written.GetAttr("name").AsString(); name == "a" {
		m.members[name] = written
		m.estate.Provider.SetRemoteObject(watchtest.Type, "grant", compare.Absent)
	}
	return written
}

func TestRivals(t *testing.T) {
	others := block("auditors", `name = "auditors"`) + block("grant", `name = "grant"`, `note = "a"`, `zone = "auditors"`)
	for name, test := range map[string]struct {
		commands []string
		want     string
	}{
		"a value that another wrote":    {[]string{"apply"}, "test_thing.a groups [test_thing.grant]"},
		"in the next plan":              {[]string{"apply", "plan"}, "test_thing.a groups [test_thing.grant]"},
		"a resource that another undid": {[]string{"apply", "apply"}, "test_thing.grant  [test_thing.a]"},
		"through a saved plan":          {[]string{"apply", "plan -out=saved", "apply saved"}, "test_thing.grant  [test_thing.a]"},
	} {
		t.Run(name, func(t *testing.T) {
			api := &membership{members: map[string]cty.Value{}}
			api.estate = watchtest.New(t, providertest.FakeResourceType{Store: api.store})
			var got []string
			for _, command := range test.commands {
				got = nil
				for _, f := range api.estate.Run(command, thing()+others).Findings {
					got = append(got, fmt.Sprint(f.Address, " ", f.Path, " ", f.Related))
				}
			}
			if strings.Join(got, "; ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
