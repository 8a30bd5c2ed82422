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

// option is one setting under its three names: flag, variable and key.
type option struct {
	name string
	// argument names the value in the help text. A switch has none.
	argument   string
	usage      string
	repeatable bool
	choices    []string
	// set stores one value. A relative path in it is relative to base.
	set setter
}

type setter func(into *Settings, value, base string) error

func (o option) key() string      { return strings.ReplaceAll(o.name, "-", "_") }
func (o option) variable() string { return "TFWITNESS_" + strings.ToUpper(o.key()) }
func (o option) isSwitch() bool   { return o.argument == "" }

// split reads a variable, which lists the values of a repeatable option with commas.
func (o option) split(text string) []string {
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

func options() []option {
	return []option{
		engineOption(),
		{
			name: "report", argument: "FILE", repeatable: true, set: addReport,
			usage: "write a report; the ending picks the format: .json, .sarif, .xml, .md (repeatable)",
		},
		choice("fail-on", "LEVEL", "exit 3 on a finding of this level: error, warning or never",
			func(s *Settings) *FailOn { return &s.FailOn }, FailOnError, FailOnWarning, FailNever),
		choice("wire", "MODE", "how to see HTTP exchanges: logs (default), relay or off",
			func(s *Settings) *Wire { return &s.Wire }, WireLogs, WireRelay, WireOff),
		choice("verify", "SCOPE", "which resources to read back: changed (default), all or off",
			func(s *Settings) *Verify { return &s.Verify }, VerifyChanged, VerifyAll, VerifyOff),
		{
			name: "verify-timeout", argument: "DURATION", set: setTimeout,
			usage: "time limit for reading everything back (default 5m)",
		},
		{
			name: "settle-time", argument: "DURATION", set: setSettleTime,
			usage: "how long an API may take to show a write before the value counts as lost (default 20s)",
		},
		{
			name: "skip", argument: "TYPE", repeatable: true, set: addSkip,
			usage: "never read back resource types that match this pattern (repeatable)",
		},
		toggle("show-values", "print values that may hold a secret, but never sensitive ones",
			func(s *Settings) *bool { return &s.ShowValues }),
		toggle("notes", "print notes and unverified resources in full", func(s *Settings) *bool { return &s.Notes }),
		toggle("no-color", "print tfwitness's own output without colour", func(s *Settings) *bool { return &s.NoColor }),
		toggle("annotate", "write annotations and a job summary under GitHub Actions (default true)",
			func(s *Settings) *bool { return &s.Annotate }),
		{
			name: "known-faults", argument: "FILE", repeatable: true, set: addKnownFaults,
			usage: "a JSON report of probe, whose faults plan and why then warn of (repeatable)",
		},
		place("baseline", "FILE", "accept the findings listed in this baseline",
			func(s *Settings) *string { return &s.Baseline }),
		place("bug-reports", "DIR", "write a bug report here for each fault of a provider",
			func(s *Settings) *string { return &s.BugReports }),
		place("history-dir", "DIR", "where configured paths are remembered between applies, or off",
			func(s *Settings) *string { return &s.HistoryDir }),
		place("cache-dir", "DIR", "where provider schemas are cached, or off",
			func(s *Settings) *string { return &s.CacheDir }),
		configOption(),
	}
}

// Choices returns the values of each option that takes one of a fixed few.
func Choices() map[string][]string {
	choices := map[string][]string{}
	for _, o := range options() {
		if o.choices != nil {
			choices[o.name] = o.choices
		}
	}
	return choices
}

func engineOption() option {
	return option{
		name: "engine", argument: "NAME",
		usage: "tofu, terraform or a path (default: the one that initialised the folder)",
		set: func(into *Settings, value, base string) error {
			if value == "" {
				return errors.New("expected tofu, terraform or a path")
			}
			if filepath.Base(value) != value {
				value = absolute(value, base)
			}
			into.Engine = value
			return nil
		},
	}
}

func configOption() option {
	return place("config", "FILE", "the settings file, or off (default: the nearest "+FileName+")",
		func(s *Settings) *string { return &s.File })
}

func choice[T ~string](name, argument, usage string, field func(*Settings) *T, values ...T) option {
	o := option{name: name, argument: argument, usage: usage}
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

func toggle(name, usage string, field func(*Settings) *bool) option {
	return option{name: name, usage: usage, set: func(into *Settings, value, _ string) error {
		switch strings.ToLower(value) {
		case "true", "1", "yes", "on":
			*field(into) = true
		case "false", "0", "no", "off":
			*field(into) = false
		default:
			return fmt.Errorf("%q is neither true nor false", value)
		}
		return nil
	}}
}

func place(name, argument, usage string, field func(*Settings) *string) option {
	return option{name: name, argument: argument, usage: usage, set: func(into *Settings, value, base string) error {
		switch value {
		case "":
			return errors.New("expected a path")
		case Off:
			*field(into) = Off
		default:
			*field(into) = absolute(value, base)
		}
		return nil
	}}
}

func addReport(into *Settings, value, base string) error {
	if value == "" {
		return errors.New("expected a file name")
	}
	into.Reports = append(into.Reports, absolute(value, base))
	return nil
}

func addKnownFaults(into *Settings, value, base string) error {
	if value == "" {
		return errors.New("expected a file name")
	}
	into.KnownFaults = append(into.KnownFaults, absolute(value, base))
	return nil
}

func addSkip(into *Settings, value, _ string) error {
	if _, err := path.Match(value, ""); err != nil || value == "" {
		return fmt.Errorf("%q is not a resource type or a pattern such as vault_*", value)
	}
	into.Skip = append(into.Skip, value)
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
	return nil
}

func absolute(value, base string) string {
	if filepath.IsAbs(value) || strings.HasPrefix(value, "{repo}") {
		return value
	}
	return filepath.Join(base, value)
}
