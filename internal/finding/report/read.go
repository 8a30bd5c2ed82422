package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// MaxFileMiB is the size above which a report or a baseline is refused.
const MaxFileMiB = 256

// Parse reads a JSON report. It passes over keys that it does not know, which a later release
// may have added.
func Parse(text []byte) (*Report, error) {
	r := &Report{}
	if err := DecodeCheckingFormatVersion(text, r); err != nil {
		return nil, err
	}
	if r.Findings == nil || r.Unverified == nil {
		return nil, errors.New(`it lacks the list "findings" or the list "unverified"`)
	}
	for i, e := range r.Findings {
		for _, place := range e.SplitMergedFindings() {
			if place.Kind == "" || place.Severity.Rank() == 0 {
				return nil, fmt.Errorf("finding %d needs a kind, and the severity error, warning or note", i+1)
			}
		}
	}
	for i, e := range r.Accepted {
		for _, place := range e.SplitMergedFindings() {
			if place.AcceptedBy == nil {
				return nil, fmt.Errorf("accepted finding %d lacks accepted_by", i+1)
			}
		}
	}
	return r, nil
}

// DecodeCheckingFormatVersion decodes a JSON report or baseline. It returns an error if this release cannot read
// the file's format_version.
func DecodeCheckingFormatVersion(text []byte, into any) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return errors.New("it is empty")
	}
	var header struct {
		FormatVersion json.Number `json:"format_version"`
	}
	err := json.Unmarshal(text, &header)
	if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) {
		return fmt.Errorf("it is not JSON: line %d: %w", lineOfOffset(text, syntax.Offset), err)
	}
	if err != nil || header.FormatVersion == "" {
		return errors.New("it has no format_version, so tfwitness did not write it as JSON")
	}
	if header.FormatVersion != FormatVersion {
		return fmt.Errorf("its format_version is %s, and this release reads %s", header.FormatVersion, FormatVersion)
	}
	err = json.Unmarshal(text, into)
	if mismatch := (*json.UnmarshalTypeError)(nil); errors.As(err, &mismatch) {
		return fmt.Errorf("line %d: %s cannot be a JSON %s", lineOfOffset(text, mismatch.Offset), mismatch.Field, mismatch.Value)
	}
	return err
}

func lineOfOffset(text []byte, offset int64) int {
	return bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) + 1
}
