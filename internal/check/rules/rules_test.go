package rules_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/rules"
	"github.com/tfwitness/tfwitness/internal/finding"
)

func TestEveryRuleCanBeAcceptedAndIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/check.md")
	if err != nil {
		t.Fatal(err)
	}
	var names []finding.CheckRuleName
	for _, rule := range rules.All {
		names = append(names, rule.Name)
		if row := fmt.Sprintf("| `%s` | %s |", rule.Name, rule.Doc); !strings.Contains(string(manual), row) {
			t.Errorf("the manual lacks %s", row)
		}
	}
	if !slices.Equal(names, finding.AllCheckRuleNames()) {
		t.Errorf("the rules are %v, but an accept rule knows %v", names, finding.AllCheckRuleNames())
	}
}
