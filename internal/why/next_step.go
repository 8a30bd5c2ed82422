package why

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/why/cause"
	"github.com/tfwitness/tfwitness/internal/why/remedy"
)

// adviceForCause returns a sentence that tells the user what to do about a root cause, such as running `tfwitness fix`. It
// returns "" if there is nothing to advise, as for the user's own edit.
func (e *planExplainer) adviceForCause(c *cause.Cause) string {
	fixes := e.fixesByCause[c]
	if at := slices.IndexFunc(fixes, func(fix *remedy.Fix) bool { return fix.Obstacle == nil }); at >= 0 {
		if doubt := fixes[at].Doubt; doubt != "" {
			return "Run `tfwitness fix --unsafe` to " + fixes[at].Action + ", but check first, because " + doubt + "."
		}
		if fixes[at].Safety == finding.UnsafeFix {
			return "Run `tfwitness fix --unsafe` to " + fixes[at].Action + "."
		}
		return "Run `tfwitness fix` to " + fixes[at].Action + "."
	}
	if len(fixes) > 0 && c.Variant != cause.InDownloadedModule {
		return "tfwitness cannot " + fixes[0].Action + ", because " + fixes[0].Obstacle.Error() + "."
	}
	return manualFixAdviceForCause(c)
}

func manualFixAdviceForCause(c *cause.Cause) string {
	switch c.Kind {
	case finding.CauseNotKept:
		return finding.NextStepForLostValue
	case finding.CauseManagedTwice:
		return "Let only one of them manage it, or have the other ignore it with ignore_changes."
	case finding.CauseAlwaysNew:
		return "If that is not wanted, keep the value in a resource, or add the argument to ignore_changes."
	case finding.CauseProviderUnknown:
		return "If this comes back after an apply, report it to the provider's maintainers."
	case finding.CauseIndexShift:
		return "To keep the objects, change only the end of the list, or give them their new indexes with `state mv` before you apply."
	case finding.CauseDrift:
		return "Find out whether the change was meant, before you apply this plan."
	case finding.CauseTainted:
		return "If the object is sound, run `untaint` to keep it."
	case finding.CauseProviderUpgrade:
		return "If you do not want the new value, write the old one in the configuration."
	case finding.CauseRemoved:
		if c.Variant == cause.Usual {
			return "To keep an object and only stop managing it, write a removed block with destroy = false."
		}
	}
	return ""
}
