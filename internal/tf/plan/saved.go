package plan

import (
	"bytes"
	"io"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// headSize is how many bytes at the start of a file are read to decide whether it is a saved plan file or the JSON
// output of `terraform show -json`.
const headSize = 4096

// IsSavedPlan reports whether a file was written by `terraform plan -out`, and so has to be converted with `terraform
// show -json`. Such a file is a zip archive, or a JSON wrapper if the plan is encrypted or was made remotely.
func IsSavedPlan(name string) bool {
	file, err := textfile.OpenRegularFile(name)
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
