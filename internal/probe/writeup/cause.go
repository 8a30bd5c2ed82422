package writeup

import (
	"fmt"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/probe/trial"
)

// CauseOfEachFault returns a key for each fault of one resource type. The key is equal for faults with one
// cause. The key is "" for a fault that stands alone.
//
// Faults have one cause if one edit of an argument loses several values, or if the same operation goes wrong in the same
// way for several arguments of one nested block, or for arguments whose names end alike, such as http_feedback_role_arn
// and sqs_feedback_role_arn.
func CauseOfEachFault(coverage *trial.ArgumentTestCoverage) map[*trial.ConfirmedFault]string {
	faults := coverage.Faults
	causes := map[*trial.ConfirmedFault]string{}
	ownFaultOf := map[string]*trial.ConfirmedFault{}
	for _, fault := range faults {
		if len(fault.Triggers) > 0 && fault.Triggers[0].Argument == fault.Name {
			ownFaultOf[fault.Name] = fault
		}
	}
	count := map[string]int{}
	for _, fault := range faults {
		if len(fault.Triggers) == 0 {
			continue
		}
		leading := fault
		if own := ownFaultOf[fault.Triggers[0].Argument]; own != nil {
			leading = own
		}
		edited := coverage.Tree.ArgumentNamed(leading.Triggers[0].Argument)
		causes[fault] = causeOfFault(leading, edited != nil && edited.HasNestedArguments())
		count[causes[fault]]++
	}
	for fault, cause := range causes {
		if count[cause] == 1 {
			causes[fault] = ""
		}
	}
	return causes
}

// wordsOfSharedEnding is how many words the names of arguments must end in alike, for their faults to have one cause.
const wordsOfSharedEnding = 3

func causeOfFault(fault *trial.ConfirmedFault, isBlock bool) string {
	trigger := fault.Triggers[0]
	family, _, isInFamily := strings.Cut(trigger.Argument, ".")
	words := strings.Split(trigger.Argument, "_")
	if !isInFamily && len(words) > wordsOfSharedEnding {
		family, isInFamily = "*_"+strings.Join(words[len(words)-wordsOfSharedEnding:], "_"), true
	}
	writesValue := trigger.Action == finding.Set || trigger.Action == finding.Change
	switch {
	case isBlock:
		// The provider handles each nested block with code of its own.
		return "an edit of " + trigger.Argument
	case isInFamily && writesValue && trigger.Only.IsNull():
		return fmt.Sprint("a value in ", family, " is lost on ", trigger.When)
	case isInFamily && trigger.Only.IsNull():
		return fmt.Sprint(trigger.Action, " in ", family, " fails on ", trigger.When, " as ", fault.Kind)
	default:
		return "an edit of " + trigger.Argument
	}
}
