package tap

import (
	"maps"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// Launch describes a provider that is about to be started.
type Launch struct {
	// Source is the provider's address, such as registry.opentofu.org/hashicorp/aws.
	Source  string
	Profile profile.Provider
	// Env and Dir are the environment and the working directory that the engine would give it.
	Env environ.Environ
	Dir string
	// Tree is the configuration. With a nil one, nothing is assumed about how the provider is used.
	Tree *config.Tree
	// Watch is set when the provider's exchanges are wanted.
	Watch bool
}

// Switches are all that tfwitness adds to one provider's environment.
type Switches struct {
	// Env holds the additions, as NAME=VALUE.
	Env []string
	// RaisesLog is set if they switch on the provider's own log. The provider may then give another
	// schema, as elasticstack does, which stops marking some arguments as sensitive.
	RaisesLog bool
	// Withheld is set when the provider needs a variable to log its exchanges and does not get it.
	// It gives the reason, as a clause for the closing line.
	Withheld string
}

// ChooseSwitches returns the variables that the provider's profile asks for, if they can do no harm.
//
// A provider whose log the user reads gets none: a variable can add entries at any level, and they
// cannot be told from the others. Nor does a provider that may start a program, which would inherit them.
func ChooseSwitches(launch Launch) Switches {
	usage := usageOf(launch.Tree, launch.Source)
	var logging []string
	if launch.Watch && launch.Profile.API {
		logging = missingForLogging(launch, usage)
	}
	if len(logging) == 0 && !launch.Profile.QuietSDK {
		return Switches{}
	}

	if reason := harmOfAnyVariable(launch, usage); reason != "" {
		if len(logging) == 0 {
			return Switches{}
		}
		return Switches{Withheld: reason}
	}
	var switches Switches
	if uploader, uploads := usage.firstOf(launch.Profile.UploadTypes); uploads && len(logging) > 0 {
		switches.Withheld = "logging would hold the files of " + uploader + " in memory"
	} else {
		switches.Env = logging
		switches.RaisesLog = len(logging) > 0
	}
	// The SDK's own tracing is most of the cost of a small call, and nobody is going to read it.
	if launch.Profile.QuietSDK && launch.Env.Get("TF_LOG_SDK") == "" {
		switches.Env = append(switches.Env, "TF_LOG_SDK=off")
	}
	return switches
}

// missingForLogging returns the variables that the provider needs to log its exchanges, and lacks.
func missingForLogging(launch Launch, usage usage) []string {
	level := launch.Profile.LogLevel
	if _, needsTrace := usage.firstOf(launch.Profile.TraceTypes); needsTrace {
		level = profile.LogTrace
	}
	var missing []string
	if level != "" && levelOf(launch.Env.Get("TF_LOG")) > hclog.LevelFromString(string(level)) {
		missing = append(missing, "TF_LOG="+string(level))
	}
	for _, name := range slices.Sorted(maps.Keys(launch.Profile.LogEnv)) {
		if value := launch.Profile.LogEnv[name]; launch.Env.Get(name) != value {
			missing = append(missing, name+"="+value)
		}
	}
	return missing
}

// harmOfAnyVariable returns why the provider's environment must stay as it is, or "".
func harmOfAnyVariable(launch Launch, usage usage) string {
	if providerLevel(launch.Env) != hclog.Off {
		return "logging them would add to your own log"
	}
	for _, helper := range launch.Profile.Helpers {
		for _, block := range usage.blocks {
			if (providerConfig{block, launch.Env, launch.Dir}).mayStart(helper) {
				return "it may start " + helper.Name + ", which would inherit the log settings"
			}
		}
	}
	return ""
}
