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

// option describes one setting. It can be given as a flag (--fail-on), an environment variable (TFWITNESS_FAIL_ON)
// or a key in the settings file (fail_on).
type option struct {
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

func (o option) settingsFileKey() string { return strings.ReplaceAll(o.name, "-", "_") }
func (o option) envVariableName() string { return "TFWITNESS_" + strings.ToUpper(o.settingsFileKey()) }
func (o option) isBoolean() bool         { return o.argument == "" }

// splitEnvValue returns the values in an option's environment variable. For a repeatable option, commas separate them.
func (o option) splitEnvValue(text string) []string {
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

func allOptions() []option {
	return []option{
		engineOption(),
		{
			name: "report", argument: "FILE", repeatable: true, set: setterAppendingFilePath(func(s *Settings) *[]string { return &s.Reports }),
			usage: "write a report in the format of the file's extension: .json, .sarif, .xml (JUnit) or .md (repeatable)",
		},
		choiceOption("fail-on", "LEVEL", "exit with status 3 if a finding is at least this severe: error, warning or never",
			func(s *Settings) *FailOnSeverity { return &s.FailOn }, FailOnError, FailOnWarning, FailNever),
		choiceOption("wire", "MODE", "how to see the providers' HTTP requests: logs (default), relay or off",
			func(s *Settings) *HTTPCaptureMode { return &s.Wire }, WireLogs, WireRelay, WireOff),
		choiceOption("verify", "SCOPE", "which resources to read back from their API: changed (default), all or off",
			func(s *Settings) *ReadBackMode { return &s.Verify }, VerifyChanged, VerifyAll, VerifyOff),
		{
			name: "verify-timeout", argument: "DURATION", set: setTimeout,
			usage: "time limit for reading all resources back (default 5m)",
		},
		{
			name: "settle-time", argument: "DURATION", set: setSettleTime,
			usage: "how long to wait for an API to show a written value before it counts as lost (default 20s; 15s for probe)",
		},
		{
			name: "skip", argument: "TYPE", repeatable: true, set: addSkipPattern,
			usage: "never read back resource types that match this pattern (repeatable)",
		},
		booleanOption("why", "make plan say why each of its changes is there", func(s *Settings) *bool { return &s.Why }),
		{
			name: "since", argument: "REF", set: setSince,
			usage: "a Git revision, or off: for why, the one that was last applied; for check, the one whose findings are not new",
		},
		booleanOption("show-values", "also print values that are hidden in case they hold a secret; sensitive values stay hidden",
			func(s *Settings) *bool { return &s.ShowValues }),
		booleanOption("notes", "print notes and unverified resources in full", func(s *Settings) *bool { return &s.Notes }),
		booleanOption("no-color", "print tfwitness's own output without colour", func(s *Settings) *bool { return &s.NoColor }),
		booleanOption("annotate", "write annotations and a job summary under GitHub Actions (default true)",
			func(s *Settings) *bool { return &s.Annotate }),
		{
			name: "known-faults", argument: "FILE", repeatable: true, set: setterAppendingFilePath(func(s *Settings) *[]string { return &s.KnownFaults }),
			usage: "make plan and why warn of the provider faults in this JSON report from probe (repeatable)",
		},
		pathOption("baseline", "FILE", "accept the findings in this baseline, so that only new ones are reported",
			func(s *Settings) *string { return &s.Baseline }),
		pathOption("bug-reports", "DIR", "write a Markdown bug report into this folder for each fault of a provider",
			func(s *Settings) *string { return &s.BugReports }),
		pathOption("history-dir", "DIR", "the folder that records which arguments earlier applies set, or off",
			func(s *Settings) *string { return &s.HistoryDir }),
		pathOption("cache-dir", "DIR", "the folder in which provider schemas are cached, or off",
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

func engineOption() option {
	return option{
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

func settingsFileOption() option {
	return pathOption("config", "FILE", "the settings file, or off (default: the nearest "+FileName+")",
		func(s *Settings) *string { return &s.File })
}

func choiceOption[T ~string](name, placeholder, usage string, field func(*Settings) *T, values ...T) option {
	o := option{name: name, argument: placeholder, usage: usage}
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

func booleanOption(name, usage string, field func(*Settings) *bool) option {
	return option{name: name, usage: usage, set: func(into *Settings, value, _ string) error {
		isOn, known := booleanWords[strings.ToLower(value)]
		if !known {
			return fmt.Errorf("%q is neither true nor false", value)
		}
		*field(into) = isOn
		return nil
	}}
}

func pathOption(name, placeholder, usage string, field func(*Settings) *string) option {
	return option{name: name, argument: placeholder, usage: usage, set: func(into *Settings, value, base string) error {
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

// setterAppendingFilePath returns the setter of a repeatable option whose values are file names.
func setterAppendingFilePath(field func(*Settings) *[]string) optionSetter {
	return func(into *Settings, value, base string) error {
		if value == "" {
			return errors.New("expected a file name")
		}
		*field(into) = append(*field(into), absolutePath(value, base))
		return nil
	}
}

func addSkipPattern(into *Settings, value, _ string) error {
	if _, err := path.Match(value, ""); err != nil || value == "" {
		return fmt.Errorf("%q is not a resource type or a pattern such as vault_*", value)
	}
	into.Skip = append(into.Skip, value)
	return nil
}

func setSince(into *Settings, value, _ string) error {
	if value == "" {
		return errors.New("it needs a Git revision, such as origin/main")
	}
	into.Since = value
	if value == Off {
		into.Since = ""
	}
	return nil
}

func setTimeout(into *Settings, value, _ string) error {
	timeout, err := time.ParseDuration(value)
	if err != nil || timeout <= 0 {
		return fmt.Errorf("%q is not a duration such as 90s or 5m", value)
	}
	into.VerifyTimeout = timeout
	return nil
}

func setSettleTime(into *Settings, value, _ string) error {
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
