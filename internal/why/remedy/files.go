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

// ownerMayWrite is the permission bit without which a file counts as read-only, even if this process could write it.
const ownerMayWrite = 0o200

// parsedFile returns a file of the configuration or a variable file, whether or not it may be edited.
func (p *fixProposer) parsedFile(name string) (*edit.File, error) {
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

// editableFile is like parsedFile, but returns an error for a file that tfwitness must leave alone.
func (p *fixProposer) editableFile(name string) (*edit.File, error) {
	if call := p.downloads[path.Dir(name)]; call != nil {
		return nil, fmt.Errorf("%s is in the downloaded module %q, and the next init would undo an edit. Change that module's own source", name, call.Name)
	}
	file, err := p.parsedFile(name)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(p.Project.AbsolutePath(name))
	switch {
	case p.Project.Home != p.Project.Root && filepath.IsLocal(name):
		return nil, fmt.Errorf("%s is a copy that Terragrunt has made. Edit the original", name)
	case file.IsGenerated():
		return nil, fmt.Errorf("%s is a generated file. Change what it is generated from", name)
	case err != nil || info.Mode().Perm()&ownerMayWrite == 0:
		return nil, fmt.Errorf("%s is read-only. Make it writable, or edit it yourself", name)
	default:
		return file, nil
	}
}

// editableBlock returns the block whose header is at a range, together with its file.
func (p *fixProposer) editableBlock(header hcl.Range) (*edit.File, *hclsyntax.Block, error) {
	file, err := p.editableFile(header.Filename)
	if err != nil {
		return nil, nil, err
	}
	block := file.InnermostBlockAround(header.Start.Byte)
	if block == nil {
		return nil, nil, fmt.Errorf("%s is in the JSON syntax, in which tfwitness can only replace values. Edit it yourself", file.Name)
	}
	return file, block, nil
}

// isInSharedModule reports whether an edit is in a configuration file outside the root module's folder, perhaps behind a
// symbolic link. Other root modules may use such a file too, and one plan proves nothing about them.
func (p *fixProposer) isInSharedModule(e edit.Edit) bool {
	target, _ := filepath.EvalSymlinks(p.Project.AbsolutePath(e.File))
	relative, err := filepath.Rel(p.Project.Root, target)
	return p.Project.Tree.Files[e.File] != nil && (err != nil || !filepath.IsLocal(relative))
}

func (p *fixProposer) isInDefaultOfRootVariable(e edit.Edit) bool {
	block := p.files[e.File].InnermostBlockAround(e.Start)
	return block != nil && block.Type == "variable" && path.Dir(e.File) == "."
}
