package explain

import (
	"fmt"
	"hash/fnv"
	"strings"

	"github.com/tfwitness/tfwitness/internal/explain/logfile"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// readTolerated reads what the engine would call an error, were the provider not built on the old
// SDK. Drift is logged in nearly the same words, but nothing is said to be tolerated.
func (x *Explainer) readTolerated(entry *logfile.Entry) {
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
	problems := problemsIn(text)
	if entry.Cut || len(problems) == 0 {
		x.addUnverified("a list of problems is cut short")
	}

	var classified []classification
	for _, p := range problems {
		x.learn(p)
		c, understood := classifyPlanned(p), true
		if applied {
			c, understood = classifyApplied(p)
		} else if p.isDefault() {
			x.defaults.add(address, p.path)
		}
		switch {
		case !understood:
			x.addUnverified("a problem is cut short, or in words that this release does not know")
		case c.kind == "":
			x.harmless++
		default:
			classified = append(classified, c)
		}
	}
	markReordered(classified)
	for _, c := range classified {
		if c.noteReason == "" && x.defaults.covers(address, c.path) {
			c.noteReason = reasonUnwritten
		}
		f := x.describe(address, c)
		f.Provider = &finding.Software{Name: providerName(strings.TrimPrefix(provider, "Provider "))}
		f.Detail += fmt.Sprintf(" The engine logged this at line %d of %s.", entry.Line, x.log)
		x.add(f)
	}
}

// providerName reads "name", "host/-/name" or "provider[\"host/namespace/name\"].alias".
func providerName(quoted string) string {
	name, _, _ := strings.Cut(quoted[strings.LastIndex(quoted, "[")+1:], "]")
	return strings.Clone(strings.Trim(name, `"\“”`))
}

// defaults remembers the paths at which providers planned a value that nobody wrote.
type defaults map[uint64]struct{}

// maxDefaults bounds the memory. Forgetting costs little, because the engine plans each resource
// again just before it applies it.
const maxDefaults = 200_000

func (d defaults) add(address, path string) {
	if len(d) == maxDefaults {
		clear(d)
	}
	d[placeHash(address, path)] = struct{}{}
}

// covers reports whether path is such a path, or lies within one.
func (d defaults) covers(address, path string) bool {
	for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], ".[") {
		if _, ok := d[placeHash(address, path[:end])]; ok {
			return true
		}
	}
	return false
}

func placeHash(address, path string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(address + "\x00" + path))
	return hash.Sum64()
}
