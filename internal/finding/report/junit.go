package report

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	Classname string        `xml:"classname,attr"`
	File      string        `xml:"file,attr,omitempty"`
	Line      int           `xml:"line,attr,omitempty"`
	Failure   *junitMessage `xml:"failure"`
	Error     *junitMessage `xml:"error"`
	Skipped   *junitMessage `xml:"skipped"`
	Output    string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the report as JUnit XML, with a test suite for each root module. A warning or an error is a failed
// test, and a note is a passed test. An accepted finding or an unverified resource is a skipped test.
func WriteJUnit(w io.Writer, r *Report) error {
	all := &junitSuites{Name: "tfwitness"}
	for _, run := range r.Runs {
		// Add one test case for each command that was run, because some CI systems refuse a file without any test.
		test := junitCase{Name: strings.TrimSpace("tfwitness " + run.Command + " " + run.Workspace), Output: escapeToSingleLine(run.Summary)}
		if run.Failed {
			test.Error = &junitMessage{Message: "The engine failed."}
		}
		all.addTest(run.Root, test)
	}
	for _, e := range slices.Concat(r.Findings, r.Accepted) {
		all.addTest(e.Root, junitTestCaseForFinding(r, e))
	}
	for _, u := range r.Unverified {
		all.addTest(u.Root, junitCase{Name: u.Address, Skipped: &junitMessage{Message: escapeToSingleLine("Not verified: " + u.Reason)}})
	}

	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}

func junitTestCaseForFinding(r *Report, e ReportedFinding) junitCase {
	test := junitCase{
		// Add the start of the finding's fingerprint (its identifying hash) to make the test name unique. CI systems
		// show only one of two tests that have the same name.
		Name: strings.Join(strings.Fields(e.resourceAddressOrPossibleAddresses()+" "+e.Path+" "+string(e.Kind)+" "+e.Fingerprint[:min(8, len(e.Fingerprint))]), " "),
		File: escapeToSingleLine(e.sourceFile()), Line: e.Line,
	}
	text := joinParagraphs(
		[]string{r.findingAsPlainText(e), escapeToSingleLine(fileAndLine(e.sourceFile(), e.Line)), "See " + escapeToSingleLine(e.Kind.DocumentationURL())},
	)
	switch {
	case e.AcceptedBy != nil:
		test.Skipped = &junitMessage{Message: escapeToSingleLine("Accepted: " + cmp.Or(e.AcceptedBy.Reason, e.AcceptedBy.Source))}
	case e.Severity == finding.Note:
		test.Output = text
	default:
		test.Failure = &junitMessage{Message: escapeToSingleLine(e.Summary), Type: string(e.Severity), Text: text}
	}
	return test
}

func (s *junitSuites) addTest(rootModulePath string, test junitCase) {
	name := escapeToSingleLine(cmp.Or(rootModulePath, "."))
	at := slices.IndexFunc(s.Suites, func(suite *junitSuite) bool { return suite.Name == name })
	if at < 0 {
		at = len(s.Suites)
		s.Suites = append(s.Suites, &junitSuite{Name: name})
	}
	test.Name, test.Classname = escapeToSingleLine(test.Name), name
	s.Suites[at].Cases = append(s.Suites[at].Cases, test)
	s.Suites[at].countTest(test)
	s.countTest(test)
}

func (c *junitCounts) countTest(test junitCase) {
	c.Tests++
	switch {
	case test.Failure != nil:
		c.Failures++
	case test.Error != nil:
		c.Errors++
	case test.Skipped != nil:
		c.Skipped++
	}
}
