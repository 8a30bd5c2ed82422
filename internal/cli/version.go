package cli

import (
	"runtime/debug"

	"github.com/tfwitness/tfwitness/internal/finding"
)

// version is set by the linker in a release build.
var version string

// tool names this program. Outside a release, the Go toolchain records the version.
func tool() finding.Software {
	self := finding.Software{Name: "tfwitness", Version: version}
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		self.Version = info.Main.Version
	}
	if self.Version == "" {
		self.Version = "(devel)"
	}
	return self
}
