// Package settings merges command-line options, TFWITNESS_* variables and .tfwitness.hcl. An option overrides a
// variable, and a variable overrides the file.
package settings

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/pflag"
)

// FailOnSeverity is the lowest severity of finding that makes a run exit with status 3.
type FailOnSeverity string

// The values of --fail-on.
const (
	FailOnError   FailOnSeverity = "error"
	FailOnWarning FailOnSeverity = "warning"
	FailNever     FailOnSeverity = "never"
)

// HTTPCaptureMode says how tfwitness observes a provider's HTTP requests: by reading the provider's log, by passing the
// requests through a local proxy, or not at all.
type HTTPCaptureMode string

// These are the values of the --wire option, which chooses how tfwitness observes a provider's HTTP requests.
const (
	WireLogs  HTTPCaptureMode = "logs"
	WireRelay HTTPCaptureMode = "relay"
	WireOff   HTTPCaptureMode = "off"
)

// ResourceReadBackMode says which resources are read back from their API after an apply.
type ResourceReadBackMode string

// These are the values of the --verify option, which chooses the resources to read back from their API.
const (
	VerifyChanged ResourceReadBackMode = "changed"
	VerifyAll     ResourceReadBackMode = "all"
	VerifyOff     ResourceReadBackMode = "off"
)

// Off can be given in place of a path to disable a feature. For example, --cache-dir=off disables the cache.
const Off = "off"

// Settings holds the value of every option. Each path in it is absolute, unless it is "off" or begins with
// the placeholder {repo}.
type Settings struct {
	Engine  string
	Reports []string
	// FailOn is the value of --fail-on. It is empty if the user did not set it, because the default depends
	// on the command.
	FailOn        FailOnSeverity
	Wire          HTTPCaptureMode
	Verify        ResourceReadBackMode
	VerifyTimeout time.Duration
	// SettleTime is how long tfwitness waits for a written value to appear in an eventually consistent API.
	SettleTime time.Duration
	// HasSettleTime is true if the user set the --settle-time option. Otherwise the probe command uses a default
	// of its own.
	HasSettleTime bool
	// Skip holds patterns, in the syntax of path.Match, for the resource types that tfwitness must not read back
	// from their API.
	Skip []string
	// Why is the --why option, which makes `tfwitness plan` also print the root cause of each planned change.
	Why bool
	// Since is the --since option: the Git revision to compare the configuration with. It is "" if there is none.
	Since      string
	ShowValues bool
	Notes      bool
	NoColor    bool
	// HistoryDir is the folder that records which arguments earlier applies set. CacheDir is the folder for cached
	// provider schemas. For both, "" selects the default folder, and "off" disables the feature.
	HistoryDir string
	CacheDir   string
	Baseline   string
	BugReports string
	// KnownFaults holds the paths of JSON reports that the probe command wrote. `tfwitness plan` and `tfwitness why`
	// warn about the provider faults that those reports list.
	KnownFaults []string
	// Annotate allows annotations and a job summary under GitHub Actions.
	Annotate bool

	// File is the path of the settings file, or "" without one.
	File string
	// Profiles holds the settings file's provider and warning blocks, which say how to see a provider's HTTP
	// requests and where its API puts warnings.
	Profiles hcl.Blocks
	// Accepts holds the settings file's accept blocks, which name the findings that the user accepts.
	Accepts hcl.Blocks
}

func defaultSettings() *Settings {
	return &Settings{Wire: WireLogs, Verify: VerifyChanged, VerifyTimeout: 5 * time.Minute, SettleTime: 20 * time.Second, Annotate: true}
}

// Flags holds the options given on the command line.
type Flags struct {
	// BaseDir is the folder against which a relative path in an option or a variable is resolved. If it is empty, that is
	// the working directory.
	BaseDir string

	given map[string][]string
}

// AddFlags declares every option in the flag set. The returned Flags holds their values once the command line has
// been parsed.
func AddFlags(set *pflag.FlagSet) *Flags {
	flags := &Flags{given: map[string][]string{}}
	for _, o := range allOptions() {
		flag := set.VarPF(flagValue{o, flags}, o.name, "", o.usage)
		if o.isBoolean() {
			flag.NoOptDefVal = "true"
		}
	}
	return flags
}

// OptionNames returns the names of the options that all commands have, without their dashes.
func OptionNames() (names []string) {
	for _, o := range allOptions() {
		names = append(names, o.name)
	}
	return names
}

// LoadSettings returns the settings for the root module in rootModuleDir, which must be an absolute path.
func (f *Flags) LoadSettings(rootModuleDir string) (*Settings, error) {
	settings := defaultSettings()
	file, err := f.readSettingsFile(rootModuleDir)
	if err != nil {
		return nil, err
	}
	if file.faults.HasErrors() {
		return nil, file.faults
	}
	for _, o := range allOptions() {
		if err := f.setOptionFromFlagEnvOrFile(o, file, settings); err != nil {
			return nil, err
		}
	}
	file.copyHCLBlocksIntoSettings(settings)
	return settings, nil
}

// LoadTerraformExecutableSetting returns only the --engine setting, which names the Terraform or OpenTofu program to
// run. It ignores all other settings, so that a mistake in one of them cannot stop a command that does not need it.
func (f *Flags) LoadTerraformExecutableSetting(rootModuleDir string) (string, error) {
	settings, o := defaultSettings(), terraformExecutableOption()
	file := &settingsFile{}
	if f.valuesFromFlagOrEnv(o) == nil {
		found, err := f.readSettingsFile(rootModuleDir)
		if err != nil {
			return "", nil // Treat an unreadable settings file as one that does not name the program to run.
		}
		if found.isKeyHiddenBySyntaxError(o.settingsFileKey()) {
			return "", found.faults
		}
		file = found
	}
	err := f.setOptionFromFlagEnvOrFile(o, file, settings)
	return settings.Engine, err
}

// optionValuesWithSource holds an option's values, with the name of the flag or environment variable that gave them.
type optionValuesWithSource struct {
	name   string
	values []string
}

func (f *Flags) valuesFromFlagOrEnv(o optionDefinition) *optionValuesWithSource {
	if values, ok := f.given[o.name]; ok {
		return &optionValuesWithSource{"--" + o.name, values}
	}
	if text := os.Getenv(o.envVariableName()); text != "" {
		return &optionValuesWithSource{o.envVariableName(), o.splitEnvVariableIntoValues(text)}
	}
	return nil
}

func (f *Flags) setOptionFromFlagEnvOrFile(o optionDefinition, file *settingsFile, into *Settings) error {
	from := f.valuesFromFlagOrEnv(o)
	if from == nil {
		return file.copyOptionIntoSettings(o, into)
	}
	working, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("cannot find the working directory: %w", err)
	}
	for _, value := range from.values {
		if err := o.set(into, value, cmp.Or(f.BaseDir, working)); err != nil {
			return fmt.Errorf("%s: %w", from.name, err)
		}
	}
	return nil
}

// flagValue implements pflag.Value for one option of tfwitness. It validates each value while the command line is
// parsed, and stores the value so that Flags.LoadSettings can apply it later.
type flagValue struct {
	option optionDefinition
	flags  *Flags
}

func (v flagValue) String() string { return "" }

func (v flagValue) Type() string {
	if v.option.isBoolean() {
		return "bool"
	}
	return v.option.argument
}

func (v flagValue) Set(text string) error {
	v.flags.given[v.option.name] = append(v.flags.given[v.option.name], text)
	return v.option.set(defaultSettings(), text, "")
}
