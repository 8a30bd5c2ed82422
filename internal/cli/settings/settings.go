// Package settings merges options, TFWITNESS_* variables and .tfwitness.hcl, in that order of rank.
package settings

import (
	"fmt"
	"os"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/pflag"
)

// FailOn is the least severity that turns a run's exit status into 3.
type FailOn string

// The values of --fail-on.
const (
	FailOnError   FailOn = "error"
	FailOnWarning FailOn = "warning"
	FailNever     FailOn = "never"
)

// Wire says how HTTP exchanges are seen.
type Wire string

// The values of --wire.
const (
	WireLogs  Wire = "logs"
	WireRelay Wire = "relay"
	WireOff   Wire = "off"
)

// Verify says which resources are read back.
type Verify string

// The values of --verify.
const (
	VerifyChanged Verify = "changed"
	VerifyAll     Verify = "all"
	VerifyOff     Verify = "off"
)

// Off is the value of a path option that switches its feature off.
const Off = "off"

// Settings holds the value of every option. Paths are absolute, unless they are Off or begin
// with a placeholder.
type Settings struct {
	Engine  string
	Reports []string
	// FailOn is empty when nothing sets it, since the default depends on the command.
	FailOn        FailOn
	Wire          Wire
	Verify        Verify
	VerifyTimeout time.Duration
	// SettleTime is how long after a write an API may take to show it.
	SettleTime time.Duration
	// Skip holds path.Match patterns of the resource types that are never read back.
	Skip       []string
	ShowValues bool
	Notes      bool
	NoColor    bool
	// HistoryDir and CacheDir are empty for their default place, and Off for none.
	HistoryDir string
	CacheDir   string
	Baseline   string
	BugReports string
	// KnownFaults holds the paths of reports of probe.
	KnownFaults []string
	// Annotate allows annotations and a job summary under GitHub Actions.
	Annotate bool

	// File is the path of the settings file, or "" without one.
	File string
	// Profiles holds the file's provider and warning blocks.
	Profiles hcl.Blocks
	// Accepts holds the file's accept blocks.
	Accepts hcl.Blocks
}

func defaults() *Settings {
	return &Settings{Wire: WireLogs, Verify: VerifyChanged, VerifyTimeout: 5 * time.Minute, SettleTime: 20 * time.Second, Annotate: true}
}

// Flags holds the options given on the command line.
type Flags struct {
	given map[string][]string
}

// AddFlags declares every option in set, and returns where their values arrive.
func AddFlags(set *pflag.FlagSet) *Flags {
	flags := &Flags{given: map[string][]string{}}
	for _, o := range options() {
		flag := set.VarPF(flagValue{o, flags}, o.name, "", o.usage)
		if o.isSwitch() {
			flag.NoOptDefVal = "true"
		}
	}
	return flags
}

// Load returns the settings for the root module in root, which is an absolute path.
func (f *Flags) Load(root string) (*Settings, error) {
	settings := defaults()
	file, err := f.readFile(root)
	if err != nil {
		return nil, err
	}
	if err := file.check(); err != nil {
		return nil, err
	}
	for _, o := range options() {
		if err := f.resolve(o, file, settings); err != nil {
			return nil, err
		}
	}
	file.copyBlocks(settings)
	return settings, nil
}

// LoadEngine returns the engine option alone, so that a command which needs no other setting is
// not stopped by a fault in one.
func (f *Flags) LoadEngine(root string) (string, error) {
	settings, o := defaults(), engineOption()
	file := &file{}
	if f.outsideFile(o) == nil {
		found, err := f.readFile(root)
		if err != nil {
			return "", nil // A file that cannot be read names no engine
		}
		if found.mayHide(o.key()) {
			return "", found.check()
		}
		file = found
	}
	err := f.resolve(o, file, settings)
	return settings.Engine, err
}

// source is where an option's values came from.
type source struct {
	name   string
	values []string
}

func (f *Flags) outsideFile(o option) *source {
	if values, ok := f.given[o.name]; ok {
		return &source{"--" + o.name, values}
	}
	if text := os.Getenv(o.variable()); text != "" {
		return &source{o.variable(), o.split(text)}
	}
	return nil
}

func (f *Flags) resolve(o option, file *file, into *Settings) error {
	from := f.outsideFile(o)
	if from == nil {
		return file.apply(o, into)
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

// flagValue checks a value at once, and keeps it for Load.
type flagValue struct {
	option option
	flags  *Flags
}

func (v flagValue) String() string { return "" }

func (v flagValue) Type() string {
	if v.option.isSwitch() {
		return "bool"
	}
	return v.option.argument
}

func (v flagValue) Set(text string) error {
	v.flags.given[v.option.name] = append(v.flags.given[v.option.name], text)
	return v.option.set(defaults(), text, "")
}
