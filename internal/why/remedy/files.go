package remedy

import (
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
)

// ownerMayWrite is the Unix permission bit that lets a file's owner write to it. tfwitness never edits a file that
// lacks this bit, even when it runs as a user who could, such as root.
const ownerMayWrite = 0o200

// parseFileCached returns the named configuration file or .tfvars file in parsed form, and caches the result. It does not
// check whether tfwitness is allowed to edit the file.
func (p *fixProposer) parseFileCached(name string) (*edit.File, error) {
	if file := p.files[name]; file != nil {
		return file, nil
	}
	var text []byte
	var err error
	if loaded := p.Project.Tree.Files[name]; loaded != nil {
		text = loaded.Bytes
	} else if text, err = textfile.ReadRegularFile(p.Project.AbsolutePath(name), config.MaxFileSize>>20); err != nil {
		return nil, fmt.Errorf("%s cannot be read", name)
	}
	file, err := edit.Parse(name, text)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be parsed", name)
	}
	p.files[name] = file
	return file, nil
}

// parseFileIfEditable returns the named configuration file or .tfvars file in parsed form. It returns an error if tfwitness
// must not edit the file, because the file is read-only, generated, part of a downloaded module, or a copy made
// by Terragrunt.
func (p *fixProposer) parseFileIfEditable(name string) (*edit.File, error) {
	if call := p.downloads[path.Dir(name)]; call != nil {
		return nil, fmt.Errorf("%s is in the downloaded module %q, and the next init would undo an edit. Change that module's own source", name, call.Name)
	}
	file, err := p.parseFileCached(name)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(p.Project.AbsolutePath(name))
	switch {
	case p.Project.Home != p.Project.Root && filepath.IsLocal(name):
		return nil, fmt.Errorf("%s is a copy that Terragrunt has made. Edit the original", name)
	case file.HasGeneratedCodeNotice():
		return nil, fmt.Errorf("%s is a generated file. Change what it is generated from", name)
	case err != nil || info.Mode().Perm()&ownerMayWrite == 0:
		return nil, fmt.Errorf("%s is read-only. Make it writable, or edit it yourself", name)
	default:
		return file, nil
	}
}

// findBlockInEditableFile returns the innermost HCL block that contains the start of the given source range, and the
// parsed file that contains the block. It returns an error if tfwitness must not edit that file, or if the file is in
// the JSON syntax.
func (p *fixProposer) findBlockInEditableFile(rangeInBlock hcl.Range) (*edit.File, *hclsyntax.Block, error) {
	file, err := p.parseFileIfEditable(rangeInBlock.Filename)
	if err != nil {
		return nil, nil, err
	}
	block := file.InnermostBlockContainingOffset(rangeInBlock.Start.Byte)
	if block == nil {
		return nil, nil, fmt.Errorf("%s is in the JSON syntax, in which tfwitness can only replace values. Edit it yourself", file.Name)
	}
	return file, block, nil
}

// isEditOutsideRootModuleFolder reports whether an edit changes a configuration file that lies outside the root
// module's folder, after symbolic links are resolved. Other root modules may use the same file, and a plan of this root
// module cannot show that the edit is safe for them.
func (p *fixProposer) isEditOutsideRootModuleFolder(e edit.Edit) bool {
	target, _ := filepath.EvalSymlinks(p.Project.AbsolutePath(e.File))
	relative, err := filepath.Rel(p.Project.Root, target)
	return p.Project.Tree.Files[e.File] != nil && (err != nil || !filepath.IsLocal(relative))
}

func (p *fixProposer) isInDefaultOfRootVariable(e edit.Edit) bool {
	block := p.files[e.File].InnermostBlockContainingOffset(e.Start)
	return block != nil && block.Type == "variable" && path.Dir(e.File) == "."
}
