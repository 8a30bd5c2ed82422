package tap

import (
	"maps"
	"path"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// ProviderLaunchSettings describes a provider that is about to be started.
type ProviderLaunchSettings struct {
	// Source is the provider's address, such as registry.opentofu.org/hashicorp/aws.
	Source  string
	Profile profile.ProviderHTTPCaptureProfile
	// Env and Dir are the environment and the working directory that Terraform would start the provider with.
	Env environ.Environ
	Dir string
	// Tree is the Terraform configuration. If it is nil, nothing is assumed about how the provider is used.
	Tree *config.ModuleTree
	// Watch is set if the provider should be made to log its HTTP exchanges.
	Watch bool
}

// HTTPLoggingEnvVars holds the environment variables that tfwitness adds for one provider, mainly to make it log its
// HTTP exchanges.
type HTTPLoggingEnvVars struct {
	// Env holds the environment variables to add to the provider's environment, each as NAME=VALUE.
	Env []string
	// RaisesLog is true if the variables in Env switch on the provider's logging. Logging can change a provider's
	// schema. For example, the elasticstack provider stops marking some arguments as sensitive when it logs.
	RaisesLog bool
	// Withheld explains why tfwitness did not set the variables that make the provider log its HTTP requests. The text
	// is shown in the summary at the end of the run. It is empty if no variable was left out.
	Withheld string
}

// ChooseHTTPLoggingEnvVars returns the environment variables to set so that a provider logs its HTTP requests.
//
// It returns no variables if the user has switched on provider logs, because the user's log would then get extra
// entries. It also returns none if the provider may start another program, because that program would inherit
// the variables.
func ChooseHTTPLoggingEnvVars(launch ProviderLaunchSettings) HTTPLoggingEnvVars {
	usage := findProviderBlocksAndResourceTypes(launch.Tree, launch.Source)
	var logging []string
	if launch.Watch && launch.Profile.API {
		logging = missingHTTPLoggingEnvVars(launch, usage)
	}
	if len(logging) == 0 && !launch.Profile.QuietSDK {
		return HTTPLoggingEnvVars{}
	}

	if reason := reasonNotToSetLoggingEnvVars(launch, usage); reason != "" {
		if len(logging) == 0 {
			return HTTPLoggingEnvVars{}
		}
		return HTTPLoggingEnvVars{Withheld: reason}
	}
	var switches HTTPLoggingEnvVars
	if uploader := usage.firstResourceTypeInUse(launch.Profile.UploadTypes); uploader != "" && len(logging) > 0 {
		switches.Withheld = "logging would hold the files of " + uploader + " in memory"
	} else {
		switches.Env = logging
		switches.RaisesLog = len(logging) > 0
	}
	// Set TF_LOG_SDK=off, unless the user has set that variable. This switches off the provider SDK's own trace log,
	// which nothing reads, and which takes most of the time of a small provider call.
	if launch.Profile.QuietSDK && launch.Env.Get("TF_LOG_SDK") == "" {
		switches.Env = append(switches.Env, "TF_LOG_SDK=off")
	}
	return switches
}

// missingHTTPLoggingEnvVars returns the environment variables that the provider needs in order to log its HTTP
// exchanges, and does not have yet.
func missingHTTPLoggingEnvVars(launch ProviderLaunchSettings, usage providerBlocksAndResourceTypes) []string {
	level := launch.Profile.LogLevel
	if usage.firstResourceTypeInUse(launch.Profile.TraceTypes) != "" {
		level = profile.LogTrace
	}
	var missing []string
	if level != "" && parseLogLevel(launch.Env.Get("TF_LOG")) > hclog.LevelFromString(string(level)) {
		missing = append(missing, "TF_LOG="+string(level))
	}
	for _, name := range slices.Sorted(maps.Keys(launch.Profile.LogEnv)) {
		if value := launch.Profile.LogEnv[name]; launch.Env.Get(name) != value {
			missing = append(missing, name+"="+value)
		}
	}
	return missing
}

// reasonNotToSetLoggingEnvVars returns the reason why tfwitness must not add the variables that switch on HTTP logging
// to a provider's environment. It returns "" if adding them is safe.
func reasonNotToSetLoggingEnvVars(launch ProviderLaunchSettings, usage providerBlocksAndResourceTypes) string {
	if providerLogLevel(launch.Env) != hclog.Off {
		return "logging them would add to your own log"
	}
	for _, variable := range launch.Profile.LogBlockedBy {
		if launch.Env.Get(variable) != "" {
			return variable + " is set, so logging them could write secrets to a file"
		}
	}
	for _, helper := range launch.Profile.Helpers {
		for _, block := range usage.blocks {
			if (providerConfig{block, launch.Env, launch.Dir}).mayStartExternalProgram(helper) {
				return "it may start " + helper.Name + ", which would inherit the log settings"
			}
		}
	}
	return ""
}

// ReasonNotToRelay returns why a provider's requests must not go through the local HTTP proxy, judging by the resource types
// that the configuration uses. It returns "" if nothing in the configuration rules that out.
func ReasonNotToRelay(relay *profile.LocalHTTPProxySettings, tree *config.ModuleTree, providerSource string) string {
	if relay == nil || len(relay.UnsupportedTypes) == 0 {
		return ""
	}
	for _, typeName := range slices.Sorted(maps.Keys(findProviderBlocksAndResourceTypes(tree, providerSource).types)) {
		for _, pattern := range relay.UnsupportedTypes {
			if isMatch, _ := path.Match(pattern, typeName); isMatch {
				return "the relay does not support " + typeName
			}
		}
	}
	return ""
}
