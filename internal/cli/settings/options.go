package settings

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// optionDefinition describes one setting. It can be given as a flag (--fail-on), an environment variable
// (TFWITNESS_FAIL_ON) or a key in the settings file (fail_on).
type optionDefinition struct {
	name string
	// argument is the placeholder for the value in the help text, such as FILE. It is empty for an option that is
	// only on or off.
	argument   string
	usage      string
	repeatable bool
	choices    []string
	// set validates one value of the option and stores it in the settings. If the value is a relative path, set
	// resolves it against the folder that is passed as its last argument.
	set optionSetter
}

type optionSetter func(into *Settings, value, baseDir string) error

func (o optionDefinition) settingsFileKey() string { return strings.ReplaceAll(o.name, "-", "_") }
func (o optionDefinition) envVariableName() string {
	return "TFWITNESS_" + strings.ToUpper(o.settingsFileKey())
}
func (o optionDefinition) isBoolean() bool { return o.argument == "" }

// splitEnvVariableIntoValues returns the values in an option's environment variable. For a repeatable option, commas
// separate them.
func (o optionDefinition) splitEnvVariableIntoValues(text string) []string {
	if !o.repeatable {
		return []string{strings.TrimSpace(text)}
	}
	var values []string
	for value := range strings.SplitSeq(text, ",") {
		if value = strings.TrimSpace(value); value != "" {
			values = append(values, value)
		}
	}
	return values
}

func allOptions() []optionDefinition {
	return []optionDefinition{
		terraformExecutableOption(),
		{
			name: "report", argument: "FILE", repeatable: true, set: newFileListOptionSetter(func(s *Settings) *[]string { return &s.Reports }),
			usage: "write a report in the format of the file's extension: .json, .sarif, .xml (JUnit) or .md (repeatable)",
		},
		newFixedChoiceOption("fail-on", "LEVEL", "exit with status 3 if a finding is at least this severe: error, warning or never",
			func(s *Settings) *FailOnSeverity { return &s.FailOn }, FailOnError, FailOnWarning, FailNever),
		newFixedChoiceOption("wire", "MODE", "how to see the providers' HTTP requests: logs (default), relay or off",
			func(s *Settings) *HTTPCaptureMode { return &s.Wire }, WireLogs, WireRelay, WireOff),
		newFixedChoiceOption("verify", "SCOPE", "which resources to read back from their API: changed (default), all or off",
			func(s *Settings) *ResourceReadBackMode { return &s.Verify }, VerifyChanged, VerifyAll, VerifyOff),
		{
			name: "verify-timeout", argument: "DURATION", set: setVerifyTimeout,
			usage: "time limit for reading all resources back (default 5m)",
		},
		{
			name: "settle-time", argument: "DURATION", set: setAPISettleTime,
			usage: "how long to wait for an API to show a written value before it counts as lost (default 20s; 15s for probe)",
		},
		{
			name: "skip", argument: "TYPE", repeatable: true, set: addSkippedResourceTypePattern,
			usage: "never read back resource types that match this pattern (repeatable)",
		},
		newBooleanOption("why", "make plan say why each of its changes is there", func(s *Settings) *bool { return &s.Why }),
		{
			name: "since", argument: "REF", set: setSinceGitRevision,
			usage: "a Git revision, or off: for why, the one that was last applied; for check, the one whose findings are not new",
		},
		newBooleanOption("show-values", "also print values that are hidden in case they hold a secret; sensitive values stay hidden",
			func(s *Settings) *bool { return &s.ShowValues }),
		newBooleanOption("notes", "print notes and unverified resources in full", func(s *Settings) *bool { return &s.Notes }),
		newBooleanOption("no-color", "print tfwitness's own output without colour", func(s *Settings) *bool { return &s.NoColor }),
		newBooleanOption("annotate", "write annotations and a job summary under GitHub Actions (default true)",
			func(s *Settings) *bool { return &s.Annotate }),
		{
			name: "known-faults", argument: "FILE", repeatable: true, set: newFileListOptionSetter(func(s *Settings) *[]string { return &s.KnownFaults }),
			usage: "make plan and why warn of the provider faults in this JSON report from probe (repeatable)",
		},
		newPathOption("baseline", "FILE", "accept the findings in this baseline, so that only new ones are reported",
			func(s *Settings) *string { return &s.Baseline }),
		newPathOption("bug-reports", "DIR", "write a Markdown bug report into this folder for each fault of a provider",
			func(s *Settings) *string { return &s.BugReports }),
		newPathOption("history-dir", "DIR", "the folder that records which arguments earlier applies set, or off",
			func(s *Settings) *string { return &s.HistoryDir }),
		newPathOption("cache-dir", "DIR", "the folder in which provider schemas are cached, or off",
			func(s *Settings) *string { return &s.CacheDir }),
		settingsFileOption(),
	}
}

// AllowedValuesByOption returns the allowed values of each option that has a fixed set of them, for shell completion.
func AllowedValuesByOption() map[string][]string {
	choices := map[string][]string{}
	for _, o := range allOptions() {
		if o.choices != nil {
			choices[o.name] = o.choices
		}
	}
	return choices
}

func terraformExecutableOption() optionDefinition {
	return optionDefinition{
		name: "engine", argument: "NAME",
		usage: "the program to run: tofu, terraform or a path (default: the one that ran init)",
		set: func(into *Settings, value, base string) error {
			if value == "" {
				return errors.New("expected tofu, terraform or a path")
			}
			if filepath.Base(value) != value {
				value = absolutePath(value, base)
			}
			into.Engine = value
			return nil
		},
	}
}

func settingsFileOption() optionDefinition {
	return newPathOption("config", "FILE", "the settings file, or off (default: the nearest "+FileName+")",
		func(s *Settings) *string { return &s.File })
}

func newFixedChoiceOption[T ~string](name, placeholder, usage string, field func(*Settings) *T, values ...T) optionDefinition {
	o := optionDefinition{name: name, argument: placeholder, usage: usage}
	for _, value := range values {
		o.choices = append(o.choices, string(value))
	}
	o.set = func(into *Settings, value, _ string) error {
		known := T(strings.ToLower(value))
		if !slices.Contains(values, known) {
			return fmt.Errorf("%q is not one of %s", value, strings.Join(o.choices, ", "))
		}
		*field(into) = known
		return nil
	}
	return o
}

// booleanWords holds the accepted spellings of an option that is on or off.
var booleanWords = map[string]bool{
	"true": true, "1": true, "yes": true, "on": true,
	"false": false, "0": false, "no": false, "off": false,
}

func newBooleanOption(name, usage string, field func(*Settings) *bool) optionDefinition {
	return optionDefinition{name: name, usage: usage, set: func(into *Settings, value, _ string) error {
		isOn, known := booleanWords[strings.ToLower(value)]
		if !known {
			return fmt.Errorf("%q is neither true nor false", value)
		}
		*field(into) = isOn
		return nil
	}}
}

func newPathOption(name, placeholder, usage string, field func(*Settings) *string) optionDefinition {
	return optionDefinition{name: name, argument: placeholder, usage: usage, set: func(into *Settings, value, base string) error {
		switch value {
		case "":
			return errors.New("expected a path")
		case Off:
			*field(into) = Off
		default:
			*field(into) = absolutePath(value, base)
		}
		return nil
	}}
}

// newFileListOptionSetter returns the setter of a repeatable option whose values are file names.
func newFileListOptionSetter(field func(*Settings) *[]string) optionSetter {
	return func(into *Settings, value, base string) error {
		if value == "" {
			return errors.New("expected a file name")
		}
		*field(into) = append(*field(into), absolutePath(value, base))
		return nil
	}
}

func addSkippedResourceTypePattern(into *Settings, value, _ string) error {
	if _, err := path.Match(value, ""); err != nil || value == "" {
		return fmt.Errorf("%q is not a resource type or a pattern such as vault_*", value)
	}
	into.Skip = append(into.Skip, value)
	return nil
}

func setSinceGitRevision(into *Settings, value, _ string) error {
	if value == "" {
		return errors.New("it needs a Git revision, such as origin/main")
	}
	into.Since = value
	if value == Off {
		into.Since = ""
	}
	return nil
}

func setVerifyTimeout(into *Settings, value, _ string) error {
	timeout, err := time.ParseDuration(value)
	if err != nil || timeout <= 0 {
		return fmt.Errorf("%q is not a duration such as 90s or 5m", value)
	}
	into.VerifyTimeout = timeout
	return nil
}

func setAPISettleTime(into *Settings, value, _ string) error {
	settleTime, err := time.ParseDuration(value)
	if err != nil || settleTime < 0 {
		return fmt.Errorf("%q is not a duration such as 0s, 45s or 2m", value)
	}
	into.SettleTime = settleTime
	into.HasSettleTime = true
	return nil
}

func absolutePath(filePath, baseDir string) string {
	if filepath.IsAbs(filePath) || strings.HasPrefix(filePath, "{repo}") {
		return filePath
	}
	return filepath.Join(baseDir, filePath)
}
