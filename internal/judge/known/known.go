// Package known reads the reports of `tfwitness probe`, and finds the changes in a plan that would trigger one of
// the reported provider faults.
package known

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// ProviderFaults holds the provider faults from reports of `tfwitness probe`, by resource type. A nil *ProviderFaults
// is empty. It is safe for concurrent use.
type ProviderFaults struct {
	byType map[resourceTypeKey][]finding.Finding
}

type resourceTypeKey struct{ provider, version, resourceType string }

// resourceTypeKeyOf returns the map key for a resource type in one provider version. It treats the Terraform and
// OpenTofu registries as one, since they serve the same releases.
func resourceTypeKeyOf(source, version, resourceType string) resourceTypeKey {
	for _, registry := range []string{"registry.terraform.io/", "registry.opentofu.org/"} {
		source = strings.TrimPrefix(source, registry)
	}
	return resourceTypeKey{source, version, resourceType}
}

// ReadProbeReports loads the faults from JSON reports of `tfwitness probe`, including merged reports. It returns nil if
// there are no paths.
func ReadProbeReports(paths []string) (*ProviderFaults, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	var findings []finding.Finding
	for _, path := range paths {
		text, err := textfile.Read(path, report.MaxFileMiB)
		if err != nil {
			return nil, fmt.Errorf("cannot read the known faults: %w", err)
		}
		parsed, err := report.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("the known faults %s are not a JSON report: %w", path, err)
		}
		if !slices.ContainsFunc(parsed.Runs, func(run report.CommandRunSummary) bool { return run.Command == "probe" }) {
			return nil, fmt.Errorf("the known faults %s are not a report of probe", path)
		}
		// Include the findings that the user had marked as accepted, because accepting a finding does not
		// fix the provider.
		for _, entry := range slices.Concat(parsed.Findings, parsed.Accepted) {
			for _, place := range entry.SplitMergedFindings() {
				findings = append(findings, place.Finding)
			}
		}
	}
	return ProviderFaultsFromFindings(findings), nil
}

// ProviderFaultsFromFindings builds the set of known provider faults from the findings of `tfwitness probe`. It uses
// the warnings and errors, and ignores the notes.
func ProviderFaultsFromFindings(findings []finding.Finding) *ProviderFaults {
	faults := &ProviderFaults{byType: map[resourceTypeKey][]finding.Finding{}}
	for _, f := range findings {
		if f.Probe != nil && f.Provider != nil && f.Severity != finding.Note {
			key := resourceTypeKeyOf(f.Provider.Name, f.Provider.Version, addrs.ResourceType(f.Address))
			faults.byType[key] = append(faults.byType[key], f)
		}
	}
	return faults
}

// HasFaultsForResourceType reports whether any fault is known for a resource type. If none is, the caller need not
// decode that type's plans.
func (f *ProviderFaults) HasFaultsForResourceType(providerSource, providerVersion, resourceType string) bool {
	return f != nil && len(f.byType[resourceTypeKeyOf(providerSource, providerVersion, resourceType)]) > 0
}

func describeFault(fault finding.Finding, trigger finding.ConfigEditTriggeringFault) string {
	subject := "it"
	if lost := addrs.WithoutIndexesAndKeys(fault.Path); lost != trigger.Argument {
		subject = cmp.Or(lost, "the resource")
	}
	outcome := map[finding.Kind]string{
		finding.Dropped: "was not stored", finding.Changed: "was stored with another value", finding.NotApplied: "kept its old value",
	}[fault.Kind]
	// The probe command's report may list several configuration edits that trigger one fault, but it gives the exact
	// outcome, such as "was not stored", only for the first edit. Use a general wording for the other edits.
	if first := fault.Probe.Triggers[0]; first.When != trigger.When || first.Action != trigger.Action {
		outcome = "did not end up as written"
	}
	return fmt.Sprintf("A probe of %s %s found that when %s %s, %s %s.",
		fault.Provider.Name, fault.Provider.Version, trigger.Argument, trigger.DescribeEdit(), subject, cmp.Or(outcome, "never settled"))
}
