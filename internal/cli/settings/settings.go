// Package settings merges command-line options, TFWITNESS_* variables and .tfwitness.hcl. An option overrides a
// variable, and a variable overrides the file.
package settings

import (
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

// HTTPCaptureMode says how tfwitness sees a provider's HTTP requests: in the provider's log, through a local relay, or
// not at all.
type HTTPCaptureMode string

// The values of --wire.
const (
	WireLogs  HTTPCaptureMode = "logs"
	WireRelay HTTPCaptureMode = "relay"
	WireOff   HTTPCaptureMode = "off"
)

// ReadBackMode says which resources are read back from their API after an apply.
type ReadBackMode string

// The values of --verify.
const (
	VerifyChanged ReadBackMode = "changed"
	VerifyAll     ReadBackMode = "all"
	VerifyOff     ReadBackMode = "off"
)

// Off is the value of a path option that switches its feature off.
const Off = "off"

// Settings holds the value of every option. Paths are absolute, unless they are Off or begin
// with a placeholder.
type Settings struct {
	Engine  string
	Reports []string
	// FailOn is the value of --fail-on. It is empty if the user did not set it, because the default depends on the
	// command.
	FailOn        FailOnSeverity
	Wire          HTTPCaptureMode
	Verify        ReadBackMode
	VerifyTimeout time.Duration
	// SettleTime is how long after a write an API may take to show it.
	SettleTime time.Duration
	// HasSettleTime is set if the user gave SettleTime. Otherwise the probe command uses its own default.
	HasSettleTime bool
	// Skip holds path.Match patterns of the resource types that are never read back.
	Skip []string
	// Why makes plan explain its changes.
	Why bool
	// Since is a Git revision, or "".
	Since      string
	ShowValues bool
	Notes      bool
	NoColor    bool
	// HistoryDir and CacheDir are the folders for the history of applies and for cached provider schemas. Empty
	// means the default folder, and Off means none.
	HistoryDir string
	CacheDir   string
	Baseline   string
	BugReports string
	// KnownFaults holds the paths of JSON reports that the probe command wrote. plan and why warn of the faults in
	// them.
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

// LoadSettings returns the settings for the root module in root, which is an absolute path.
func (f *Flags) LoadSettings(root string) (*Settings, error) {
	settings := defaultSettings()
	file, err := f.readSettingsFile(root)
	if err != nil {
		return nil, err
	}
	if file.faults.HasErrors() {
		return nil, file.faults
	}
	for _, o := range allOptions() {
		if err := f.resolveOption(o, file, settings); err != nil {
			return nil, err
		}
	}
	file.copyAcceptAndProfileBlocks(settings)
	return settings, nil
}

// LoadEngineSetting returns only the engine setting, so that a mistake in another setting cannot stop a command that does
// not need it.
func (f *Flags) LoadEngineSetting(root string) (string, error) {
	settings, o := defaultSettings(), engineOption()
	file := &settingsFile{}
	if f.valuesFromFlagOrEnv(o) == nil {
		found, err := f.readSettingsFile(root)
		if err != nil {
			return "", nil // A file that cannot be read names no engine
		}
		if found.hasUnreadableKey(o.settingsFileKey()) {
			return "", found.faults
		}
		file = found
	}
	err := f.resolveOption(o, file, settings)
	return settings.Engine, err
}

// optionValuesWithSource holds an option's values, with the name of the flag or environment variable that gave them.
type optionValuesWithSource struct {
	name   string
	values []string
}

func (f *Flags) valuesFromFlagOrEnv(o option) *optionValuesWithSource {
	if values, ok := f.given[o.name]; ok {
		return &optionValuesWithSource{"--" + o.name, values}
	}
	if text := os.Getenv(o.envVariableName()); text != "" {
		return &optionValuesWithSource{o.envVariableName(), o.splitEnvValue(text)}
	}
	return nil
}

func (f *Flags) resolveOption(o option, file *settingsFile, into *Settings) error {
	from := f.valuesFromFlagOrEnv(o)
	if from == nil {
		return file.applyOption(o, into)
	}
	working, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("cannot find the working directory: %w", err)
	}
	for _, value := range from.values {
		if err := o.set(into, value, working); err != nil {
			return fmt.Errorf("%s: %w", from.name, err)
		}
	}
	return nil
}

// flagValue is the pflag.Value of an option. It checks each value as it is parsed, and keeps it for LoadSettings.
type flagValue struct {
	option option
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
