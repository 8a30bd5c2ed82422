package plan

import (
	"bytes"
	"io"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// headSize is how much of a file is looked at to tell a saved plan from the JSON of one.
const headSize = 4096

// IsSavedPlan reports whether a regular file is one that `plan -out` has written, so that only the engine can read it.
// That is a zip archive, or a small JSON document for a plan that is encrypted or that was made remotely.
func IsSavedPlan(name string) bool {
	file, err := textfile.OpenRegular(name)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, headSize))
	if bytes.HasPrefix(head, []byte("PK\x03\x04")) {
		return true
	}
	isWrapped := bytes.Contains(head, []byte(`"encrypted_data":`)) || bytes.Contains(head, []byte(`"remote_plan_format":`))
	return isWrapped && !bytes.Contains(head, []byte(`"format_version":`))
}
