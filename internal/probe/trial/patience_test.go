package trial

import (
	"testing"
	"time"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
)

func TestPatience(t *testing.T) {
	options := Options{Settle: time.Second, LongSettle: time.Minute}
	for _, test := range []struct {
		about                            string
		prompt, outlasted, outlastedLong int
		lags, wasLate                    bool
		wait                             time.Duration
		wantsLongWait                    bool
	}{
		{about: "nothing is known", wait: time.Second, wantsLongWait: true},
		{about: "two arguments showed at once", prompt: 2, wait: time.Second, wantsLongWait: true},
		{about: "three arguments showed at once", prompt: 3, wait: time.Second},
		{about: "three showed at once, and another was late", prompt: 3, lags: true, wait: time.Second, wantsLongWait: true},
		{about: "two losses outlasted both waits", outlasted: 2, outlastedLong: 2, wait: time.Second, wantsLongWait: true},
		{about: "three losses outlasted both waits", outlasted: 3, outlastedLong: 3},
		{about: "three losses outlasted them, and a value was late", outlasted: 3, outlastedLong: 3, lags: true, wait: time.Second},
		{about: "a value needed the long wait", prompt: 3, outlasted: 3, wasLate: true, wait: time.Minute},
	} {
		p := eventualConsistencyWaitPolicy{lags: test.lags, outlasted: test.outlasted}
		for range test.prompt {
			p.noteValueVisibleOnFirstRead(finding.OnUpdate, &argument.Argument{})
		}
		for range test.outlastedLong {
			p.recordWhetherValueAppearedAfterLongWait(finding.OnUpdate, true)
		}
		if test.wasLate {
			p.recordWhetherValueAppearedAfterLongWait(finding.OnUpdate, false)
		}
		if wait := p.waitTime(finding.OnUpdate, options); wait != test.wait {
			t.Errorf("%s: waits %s", test.about, wait)
		}
		if wants := p.shouldTryLongerWait(finding.OnUpdate); wants != test.wantsLongWait {
			t.Errorf("%s: wants the long wait: %t", test.about, wants)
		}
		if !p.shouldTryLongerWait(finding.OnCreate) {
			t.Errorf("%s: what is known of updates counts for creations", test.about)
		}
	}
}
