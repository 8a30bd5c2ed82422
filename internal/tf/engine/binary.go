package engine

import (
	"bytes"
	"debug/buildinfo"
	"io"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

const (
	// buildInfoReach is how far before the end of a program its build information is looked for.
	buildInfoReach = 32 << 20
	scanBlock      = 1 << 20
	// maxBuildInfoHead is enough of the build information to hold the line with the main module.
	maxBuildInfoHead = 512
)

// buildInfoMagic starts the build information in a Go program.
var buildInfoMagic = []byte("\xff Go buildinf:")

// goModuleOfBinary returns the main module of a Go program, or "" for any other file.
func goModuleOfBinary(path string) string {
	if info, err := buildinfo.ReadFile(path); err == nil {
		return info.Main.Path
	}
	return goModuleOfPatchedBinary(path)
}

// goModuleOfPatchedBinary searches a program for its build information. Packagers such as conda-forge
// rewrite a program's headers, after which package buildinfo cannot read it.
func goModuleOfPatchedBinary(path string) string {
	file, err := textfile.OpenRegular(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	block := make([]byte, min(size, scanBlock+maxBuildInfoHead))
	for end := size; end > max(0, size-buildInfoReach); end -= scanBlock {
		length, _ := file.ReadAt(block, max(0, end-scanBlock))
		if _, info, found := bytes.Cut(block[:length], buildInfoMagic); found {
			_, line, _ := bytes.Cut(info[:min(len(info), maxBuildInfoHead)], []byte("\nmod\t"))
			module, _, _ := bytes.Cut(line, []byte("\t"))
			return string(module)
		}
	}
	return ""
}
