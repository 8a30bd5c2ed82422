// Package traffictest builds fake provider calls and HTTP exchanges from short strings, for use in tests.
//
// Only tests import it.
package traffictest

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/traffic"
)

// FakeProviderInstance returns a fake provider instance with one resource type, "thing". Its only attribute, "spec",
// can hold any value.
func FakeProviderInstance() *record.ProviderProcess {
	attribute, _ := proto.Marshal(&pb.Attribute6{Name: "spec", Type: []byte(`"dynamic"`)})
	schema, _ := proto.Marshal(&pb.Schema{Block: &pb.Block{Attributes: [][]byte{attribute}}})
	raw, _ := proto.Marshal(&pb.SchemaResponse{Resources: map[string][]byte{"thing": schema}})
	schemas := protocol.NewProviderSchemas(protocol.V6, raw)
	return &record.ProviderProcess{
		Provider: &record.Provider{Source: "example.com/acme/thing", Schemas: func() (*protocol.ProviderSchemas, error) { return schemas, nil }},
	}
}

// UnixTimeFromSeconds returns the time n seconds after the Unix epoch, for use as a timestamp in tests.
func UnixTimeFromSeconds(n int) time.Time { return time.Unix(int64(n), 0) }

// ValueFromJSON parses JSON into a cty value, and fails the test if it cannot.
func ValueFromJSON(t *testing.T, text string) cty.Value {
	t.Helper()
	var value ctyjson.SimpleJSONValue
	if err := value.UnmarshalJSON([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return value.Value
}

// FakeUpdateCall returns a fake apply call that updates a resource of the test type "thing", and that resource's
// configuration. specJSON is the value of the resource's only attribute, "spec". The call runs from Unix time 0 to 100,
// and its new state equals the configuration.
func FakeUpdateCall(t *testing.T, instance *record.ProviderProcess, specJSON string) (*record.Call, cty.Value) {
	t.Helper()
	call := &record.Call{Instance: instance, RPC: protocol.Apply, Type: "thing", Start: UnixTimeFromSeconds(0), End: UnixTimeFromSeconds(100)}
	config := cty.ObjectVal(map[string]cty.Value{"spec": ValueFromJSON(t, specJSON)})
	schema, err := call.Schema()
	if err == nil {
		call.Config, err = schema.EncodeValue(config)
	}
	if err != nil {
		t.Fatal(err)
	}
	call.Prior, call.Result = call.Config, call.Config
	return call, config
}

// ExchangeFromText builds an HTTP exchange for a test from a text of the form "METHOD URL_PATH REQUEST_BODY ->
// RESPONSE_BODY". The method may be followed by a colon and the name of an API operation. The response body may be
// preceded by a status code. A body that ends in "…" is marked as truncated. If the text starts with the arrow, the
// exchange has a response but no request.
func ExchangeFromText(instance *record.ProviderProcess, unixSeconds int, text string) *traffic.HTTPExchange {
	sent, answered, _ := strings.Cut(text, "-> ")
	words := append(strings.SplitN(strings.TrimSpace(sent), " ", 3), "", "")
	e := &traffic.HTTPExchange{
		Instance: instance,
		Start:    UnixTimeFromSeconds(unixSeconds),
		End:      UnixTimeFromSeconds(unixSeconds),
		Target:   words[1],
		Status:   http.StatusOK,
	}
	e.Method, e.Operation, _ = strings.Cut(words[0], ":")
	first, rest, _ := strings.Cut(answered, " ")
	if status, err := strconv.Atoi(first); err == nil {
		e.Status, answered = status, rest
	}
	e.Request = httpMessageFromText(words[2])
	e.Response = httpMessageFromText(answered)
	return e
}

func httpMessageFromText(text string) traffic.HTTPMessage {
	text, partial := strings.CutSuffix(text, "…")
	return traffic.HTTPMessage{Header: http.Header{}, Body: []byte(text), Partial: partial}
}
