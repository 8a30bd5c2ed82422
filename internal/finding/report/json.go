package report

import (
	"encoding/json"
	"io"
)

// WriteJSON writes the report as JSON, which is the format that the `tfwitness report` command can read back.
func WriteJSON(w io.Writer, r *Report) error {
	listed := *r
	listed.Findings = append([]ReportedFinding{}, r.Findings...)
	listed.Unverified = append([]UnverifiedItem{}, r.Unverified...)
	return encodeJSONTo(w, listed)
}

func encodeJSONTo(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
