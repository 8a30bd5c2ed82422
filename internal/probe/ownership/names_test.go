package ownership_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/probe/ownership"
)

func newNames() *ownership.RandomNameGenerator {
	return ownership.NewRandomNameGenerator(func(text string) bool { return strings.Contains(text, "hunter2") })
}

// withoutMarks puts "#" in the place of each mark, and "%" in that of one in capitals.
func withoutMarks(text string) string {
	text = regexp.MustCompile(`tfw[g-z]{7}`).ReplaceAllString(text, "#")
	return regexp.MustCompile(`TFW[G-Z]{7}`).ReplaceAllString(text, "%")
}

func TestNames(t *testing.T) {
	letters := func(n int) string { return strings.Repeat("a", n) }
	for written, want := range map[string]string{
		"orders":            "orders#",
		"order-db":          "order-db-#",
		"order_db":          "order_db_#",
		"DB_HOST":           "DB_HOST_%",
		"/app/endpoint":     "/app/endpoint#",
		"app/settings/":     "app/settings#/",
		"jobs.fifo":         "jobs#.fifo",
		"*.shop.test.":      "*.shop#.test.",
		"ann@example.test":  "ann#@example.test",
		"@":                 "@#",
		"app-hunter2":       "#",
		letters(14):         letters(14) + "#",
		letters(15):         letters(14) + "#",
		"b-" + letters(19):  "b-" + letters(19) + "-#",
		"b-" + letters(20):  "b-" + letters(19) + "-#",
		letters(48):         letters(38) + "#",
		letters(49):         letters(38) + "#",
		"ü" + letters(4000): "ü" + letters(37) + "#",
	} {
		names := newNames()
		name := names.AddRandomSuffix(written)
		if got := withoutMarks(name); got != want {
			t.Errorf("%q became %q, want %q", written, got, want)
		}
		if names.AddRandomSuffix(written) != name || newNames().AddRandomSuffix(written) == name {
			t.Errorf("%q must have one name in a run, and another in the next", written)
		}
		if restored := names.RestoreOriginalNames("no " + name + " here"); restored != "no "+written+" here" {
			t.Errorf("%q was restored as %q", written, restored)
		}
	}
}

func TestNamesThatAreCutShortStayApart(t *testing.T) {
	names := newNames()
	stem := strings.Repeat("a", 60)
	if names.AddRandomSuffix(stem+"1") == names.AddRandomSuffix(stem+"2") {
		t.Error("two names became one")
	}
}

func TestANameIsRecognisedInAnotherCase(t *testing.T) {
	names := newNames()
	lower := strings.ToLower(names.AddRandomSuffix("DB_HOST"))
	if names.LastRandomSuffixIn(lower) == "" || names.RestoreOriginalNames(lower) != "db_host" {
		t.Errorf("%q is restored as %q", lower, names.RestoreOriginalNames(lower))
	}
	if names.LastRandomSuffixIn(newNames().AddRandomSuffix("DB_HOST")) != "" {
		t.Error("the name of another run counts as this one's")
	}
}
