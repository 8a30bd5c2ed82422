package trail_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

func TestFindWait(t *testing.T) {
	const (
		write  = `PUT /things/mail {"name": "mail", "region": "far-north", "max_size": 45} -> {}`
		capped = `GET /things/mail -> {"name": "mail", "region": "far-north", "max_size": 30}`
		grown  = `GET /things/mail -> {"name": "mail", "region": "far-north", "max_size": 40}`
		absent = `GET /things/mail -> {"name": "mail", "region": "far-north"}`
		busy   = `GET /things/mail -> {"name": "mail", "region": "far-north", "max_size": 30, "status": "UPDATING"}`
		job    = `GET /jobs/7 -> {"done": "no"}`
		gone   = `GET /things/mail -> 404 {}`
	)
	for name, test := range map[string]struct {
		exchanges []string
		want      string
	}{
		"another value each time":   {[]string{write, capped, capped}, "2 polls, max_size other=30"},
		"no value each time":        {[]string{write, absent, absent, absent}, "3 polls, max_size absent"},
		"not found at first":        {[]string{write, gone, capped, capped}, "3 polls, max_size other=30"},
		"never found":               {[]string{write, gone, gone}, "2 polls, not found"},
		"the API is still at work":  {[]string{write, busy, busy}, "2 polls, status=UPDATING"},
		"the value is still moving": {[]string{write, capped, grown}, "2 polls"},
		"a job is polled":           {[]string{write, job, job}, "2 polls"},
		"one read is no wait":       {[]string{write, capped}, "0 polls"},
		"reads before the write":    {[]string{capped, capped, write}, "0 polls"},
	} {
		r := newRun(t, test.exchanges)
		wait := r.tracer().FindWhatProviderWaitedFor(r.call, r.config)
		got := []string{fmt.Sprint(wait.Polls, " polls")}
		if wait.IsNotFound {
			got = append(got, "not found")
		}
		if wait.Status != "" {
			got = append(got, wait.StatusField+"="+wait.Status)
		}
		for _, awaited := range wait.Values {
			got = append(got, compare.StepKey(awaited.Path[1]).AsString()+" "+describe(awaited.Trail.Answered))
		}
		if !slices.Equal(got, strings.Split(test.want, ", ")) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
