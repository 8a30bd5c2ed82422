package engine

import (
	"bytes"
	"debug/buildinfo"
	"io"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

const (
	// buildInfoReach is how many bytes at the end of an executable are searched for its Go build information.
	buildInfoReach = 32 << 20
	scanBlock      = 1 << 20
	// maxBuildInfoHead is how many bytes of the Go build information are read, which is enough to include the main
	// module's line.
	maxBuildInfoHead = 512
)

// buildInfoMagic is the byte sequence that marks the start of the build information in a Go executable.
var buildInfoMagic = []byte("\xff Go buildinf:")

// goModuleOfBinary returns the main module of a Go program, or "" for any other file.
func goModuleOfBinary(path string) string {
	if info, err := buildinfo.ReadFile(path); err == nil {
		return info.Main.Path
	}
	return goModuleByScanningBinary(path)
}

// goModuleByScanningBinary returns the main module of a Go program by scanning its bytes, or "". Packagers such as
// conda-forge rewrite an executable's headers, after which debug/buildinfo cannot read it.
func goModuleByScanningBinary(path string) string {
	file, err := textfile.OpenRegularFile(path)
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
