package logformat_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestPairing(t *testing.T) {
	const (
		putAlone = `PUT /a {"n":1} -> 0`
		getAlone = `GET /b -> 0`
	)
	// Each entry takes one line, and so one second.
	log := func(dumps ...string) (text string) {
		for _, dump := range dumps {
			text += structured(dump, nil)
		}
		return text
	}
	manyCalls := func(time.Time) (int, time.Time) { return 10, time.Time{} }
	checkSamples(t, manyCalls, map[string]sample{
		"one after the other": {log(put, putReply, get, getReply), []string{wantPut, wantGet}},
		"an overlap is not guessed at": {
			log(put, get, getReply, putReply, get, getReply), []string{putAlone, getAlone, "-> 200 []", `-> 201 careful {"n":2}`, wantGet},
		},
		"equal requests":         {log(get, get, getReply, getReply), []string{wantGet, wantGet}},
		"no response to the end": {log(put), []string{putAlone}},
		"calls that name themselves": {
			structured(put, fields{"tf_req_id": "1"}) + structured(get, fields{"tf_req_id": "2"}) +
				structured(putReply, fields{"tf_req_id": "1"}) + structured(getReply, fields{"tf_req_id": "2"}),
			[]string{wantPut, wantGet},
		},
	})
	checkSamples(t, nil, map[string]sample{
		"a retry takes the place of the lost request": {log(put, put, putReply, get, getReply), []string{putAlone, wantPut, wantGet}},
	})
	beganAtSecond1 := func(time.Time) (int, time.Time) { return 10, time.Unix(1, 0) }
	checkSamples(t, beganAtSecond1, map[string]sample{
		"a request whose call has ended": {log(put, get, getReply), []string{putAlone, wantGet}},
	})
}

func TestEveryRequestIsHandedOverOnce(t *testing.T) {
	const count = 600
	for name, id := range map[string]func(int) string{"with one key": func(int) string { return "" }, "with many keys": strconv.Itoa} {
		var log strings.Builder
		for i := range count {
			log.WriteString(structured(fmt.Sprintf("GET /%d HTTP/1.1", i), fields{"tf_req_id": id(i)}))
		}
		if got := len(parse(log.String(), nil)); got != count {
			t.Errorf("%s: got %d", name, got)
		}
	}
}
