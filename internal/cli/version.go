package cli

import (
	"cmp"
	"runtime/debug"

	"github.com/tfwitness/tfwitness/internal/finding"
)

// version is set by the linker in a release build.
var version string

// tfwitnessVersion returns the name and version of tfwitness. Outside a release build, the version is the one that the
// Go toolchain recorded.
func tfwitnessVersion() finding.ProgramNameAndVersion {
	name := version
	if info, ok := debug.ReadBuildInfo(); ok {
		name = cmp.Or(version, info.Main.Version)
	}
	return finding.ProgramNameAndVersion{Name: "tfwitness", Version: cmp.Or(name, "(devel)")}
}
