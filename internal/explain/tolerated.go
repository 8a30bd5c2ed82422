package explain

import (
	"fmt"
	"hash/fnv"
	"strings"

	"github.com/tfwitness/tfwitness/internal/explain/logfile"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// analyzeLegacySDKInconsistencyWarning creates findings from Terraform's log entry "Provider produced an unexpected new
// value ... but we are tolerating it". Terraform tolerates this only in providers that use the legacy SDK, and
// otherwise reports an error. A similar entry about drift lacks the word "tolerating", and is ignored.
func (x *TerraformLogAnalyzer) analyzeLegacySDKInconsistencyWarning(entry *logfile.Entry) {
	text := string(entry.Text)
	heading, _, tolerated := strings.Cut(text, ", but we are tolerating")
	provider, address, applied := strings.Cut(heading, " produced an unexpected new value for ")
	if !applied {
		provider, address, _ = strings.Cut(heading, " produced an invalid plan for ")
	}
	if !tolerated || address == "" || len(heading) > 2*maxPath {
		return
	}
	address = strings.Clone(address)
	problems := parseLoggedInconsistencies(text)
	if entry.Cut || len(problems) == 0 {
		x.recordWhyLogPartWasSkipped("a list of differences in the log is cut short")
	}

	var classified []classifiedValueDifference
	for _, p := range problems {
		x.registerCredentialsForRedaction(p)
		c, understood := classifyConfigVersusPlanDifference(p), true
		if applied {
			c, understood = classifyPlanVersusApplyDifference(p)
		} else if p.isAboutValueDefaultedByProvider() {
			x.defaults.add(address, p.path)
		}
		switch {
		case !understood:
			x.recordWhyLogPartWasSkipped("a difference in the log is cut short, or is worded in a way that this release of tfwitness does not know")
		case c.kind == "":
			x.harmless++
		default:
			classified = append(classified, c)
		}
	}
	markListReorderingsAsPossiblyHarmless(classified)
	for _, c := range classified {
		if c.noteReason == "" && x.defaults.hasDefaultAtOrAbovePath(address, c.path) {
			c.noteReason = reasonUnwritten
		}
		f := x.findingForValueDifference(address, c)
		f.Provider = &finding.ProgramNameAndVersion{Name: parseLoggedProviderName(strings.TrimPrefix(provider, "Provider "))}
		f.Detail += fmt.Sprintf(" The engine logged this at line %d of %s.", entry.Line, x.log)
		x.addFinding(f)
	}
}

// parseLoggedProviderName extracts a provider's name or source address from a log message. Depending on its version,
// Terraform logs a provider as "name", "host/-/name" or "provider[\"host/namespace/name\"].alias".
func parseLoggedProviderName(quoted string) string {
	name, _, _ := strings.Cut(quoted[strings.LastIndex(quoted, "[")+1:], "]")
	return strings.Clone(strings.Trim(name, `"\“”`))
}

// hashesOfProviderDefaultedArguments remembers the arguments for which a provider planned a value that the
// configuration does not set. Each key is a hash of an address and a path.
type hashesOfProviderDefaultedArguments map[uint64]struct{}

// maxDefaults is the size limit of the map that records which arguments a provider filled in with default values. The
// map is cleared when it reaches this size. Little is lost by that, because Terraform plans each resource again just
// before applying it, and so logs the resource's defaults again.
const maxDefaults = 200_000

func (d hashesOfProviderDefaultedArguments) add(address, path string) {
	if len(d) == maxDefaults {
		clear(d)
	}
	d[hashAddressAndPath(address, path)] = struct{}{}
}

// hasDefaultAtOrAbovePath reports whether the provider filled in its own default for the attribute at path, in the
// resource with the given address. A default for an enclosing block or attribute counts too.
func (d hashesOfProviderDefaultedArguments) hasDefaultAtOrAbovePath(address, path string) bool {
	for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], ".[") {
		if _, ok := d[hashAddressAndPath(address, path[:end])]; ok {
			return true
		}
	}
	return false
}

func hashAddressAndPath(address, path string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(address + "\x00" + path))
	return hash.Sum64()
}
