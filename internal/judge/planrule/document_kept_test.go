package planrule_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/provider/providertest"
)

func TestEditedDocumentIsKept(t *testing.T) {
	const found = "warning not-applied a note"
	keeps := keepsPriorValue("note")
	before, edited := thing(`note = jsonencode({ name = "a", size = 1 })`), thing(`note = jsonencode({ name = "a", size = 2 })`)
	tell(t, map[string]story{
		"an edited member":        {keeps, []string{"apply", before, "plan", edited}, found},
		"until it is mended":      {keeps, []string{"apply", before, "apply", edited, "plan", edited}, found},
		"a note, with no history": {keeps, []string{"bare", before, "plan", edited}, "note not-applied a note"},

		"only the layout is edited": {keeps, []string{"apply", before, "plan", thing(`note = "{ \"size\": 1, \"name\": \"a\" }"`)}, ""},
		"the edit is planned":       {providertest.FakeResourceType{}, []string{"apply", before, "plan", edited}, ""},
	})
}
