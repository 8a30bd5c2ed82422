package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
)

func lostValuesOfOneResource(count int) *report.Report {
	return reportOf(count, func(i int, f *finding.Finding) {
		f.Address, f.Path, f.Line = "a_b.c", fmt.Sprint("size", i), 3+i
		f.Detail, f.NextStep = "The API changed it.", "Ask the API's makers."
		f.Trail = []finding.AttributeValueAtApplyStage{{Name: "written", Value: `"a|b"`}, {Name: "stored", Value: fmt.Sprint(i)}}
	})
}

func TestManyLostValuesOfOneResourceAreOneEntry(t *testing.T) {
	for count, entries := range map[int]int{2: 2, 3: 1, 17: 1} {
		r := lostValuesOfOneResource(count)
		for _, text := range []string{render(report.TerminalPrinter{}.Print, r), render(report.WriteMarkdown, r)} {
			if strings.Count(text, "The API changed it.") != entries || strings.Count(text, "makers.") != entries {
				t.Errorf("%d values do not give %d entries:\n%s", count, entries, text)
			}
		}
	}
}

func TestTheRowsOfAValueTable(t *testing.T) {
	r := lostValuesOfOneResource(3)
	const rows = "  argument  line  written  stored\n  size0     3     \"a|b\"    0\n  size1     4     \"a|b\"    1\n"
	if text := render(report.TerminalPrinter{}.Print, r); !strings.Contains(text, rows) {
		t.Errorf("the terminal shows:\n%s", text)
	}
	if text := render(report.WriteMarkdown, r); !strings.Contains(text, "| argument | line | written | stored |\n") || strings.Contains(text, "a|b") {
		t.Errorf("the Markdown is:\n%s", text)
	}
}
