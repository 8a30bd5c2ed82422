package traffic_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/traffic/traffictest"
)

func TestNameAndWrites(t *testing.T) {
	for name, test := range map[string]struct {
		exchange, name string
		writes         bool
	}{
		"a read":             {"GET /a?b=c", "GET /a", false},
		"a write":            {"DELETE /a", "DELETE /a", true},
		"an operation":       {"POST:CreateQueue /", "POST CreateQueue", true},
		"a read by POST":     {"POST:DescribeVpcs /", "POST DescribeVpcs", false},
		"a GraphQL query":    {`POST /graphql {"query":"\n query Q { a }"}`, "POST /graphql", false},
		"a GraphQL mutation": {`POST /graphql {"query":"mutation { a }"}`, "POST /graphql", true},
		"a response alone":   {"-> {}", "", false},
	} {
		if e := traffictest.ExchangeFromText(nil, 0, test.exchange); e.MethodWithPathOrOperation() != test.name || e.IsWriteRequest() != test.writes {
			t.Errorf("%s: got %q, writes %t", name, e.MethodWithPathOrOperation(), e.IsWriteRequest())
		}
	}
}
