package match

import (
	"net/http"
	"path"
	"slices"
	"time"

	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/traffic"
)

// AllExchangesDuringCall returns every HTTP exchange of a provider process while it served a call, whichever call the
// exchange was for.
func (m *ExchangeToCallMatcher) AllExchangesDuringCall(call *record.Call) (during []*traffic.HTTPExchange) {
	first, _ := slices.BinarySearchFunc(
		m.capture.Exchanges,
		call.Start.Add(-clockGrain),
		func(e *traffic.HTTPExchange, at time.Time) int { return e.End.Compare(at) },
	)
	for _, e := range m.capture.Exchanges[first:] {
		if e.End.After(call.End.Add(m.maxLag)) {
			break
		}
		if !e.Printed && happenedDuringCall(e, call) {
			during = append(during, e)
		}
	}
	return during
}

// URLPathsOfObject returns the URL paths under which a resource's object was read or written during the given calls. A path
// counts only if it ends in one of the resource's own values, such as its name. With onlyWrites, reads are left out.
// The result is empty for an API that does not put the names of objects into its paths.
func (m *ExchangeToCallMatcher) URLPathsOfObject(onlyWrites bool, calls ...*record.Call) (paths []string) {
	for _, call := range calls {
		if call == nil {
			continue
		}
		for _, e := range m.HTTPExchangesOfCall(call).Own {
			isAccepted := e.Status == 0 || e.Succeeded()
			isWanted := e.IsWriteRequest() || !onlyWrites && e.Method == http.MethodGet
			if isAccepted && isWanted && m.ResourceOfCallHasStringValue(call, path.Base(e.Path())) {
				paths = append(paths, e.Path())
			}
		}
	}
	return paths
}
