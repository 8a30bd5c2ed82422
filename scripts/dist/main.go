// Command dist builds the release archives and their checksums. Run it from the checkout's top.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const allPlatforms = "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64"

func main() {
	out := flag.String("out", "", "the folder to write into (default dist)")
	version := flag.String("version", "", "the version (default: what git describes)")
	platforms := flag.String("platforms", "", "OS/ARCH pairs, separated by spaces (default "+allPlatforms+")")
	trimpath := flag.Bool("trimpath", true, "leave this machine's paths out, which takes a rebuild of every package")
	flag.Parse()
	r := release{version: cmp.Or(*version, gitVersion()), trimpath: *trimpath}
	if err := r.write(cmp.Or(*out, "dist"), strings.Fields(cmp.Or(*platforms, allPlatforms))); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func gitVersion() string {
	described, _ := exec.Command("git", "describe", "--tags", "--always", "--dirty").Output()
	return cmp.Or(strings.TrimSpace(string(described)), "devel")
}

type release struct {
	version  string
	trimpath bool
}

func (r release) write(out string, platforms []string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range platforms {
		system, arch, _ := strings.Cut(platform, "/")
		ending, pack := ".tar.gz", packTar
		if system == "windows" {
			ending, pack = ".zip", packZip
		}
		var archive bytes.Buffer
		if err := r.build(system, arch, func(files fs.FS) error { return pack(&archive, files) }); err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		name := fmt.Sprintf("tfwitness_%s_%s_%s%s", strings.TrimPrefix(r.version, "v"), system, arch, ending)
		if err := os.WriteFile(filepath.Join(out, name), archive.Bytes(), 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive.Bytes()), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums.Bytes(), 0o644)
}

// build compiles tfwitness for one platform in a temporary folder, adds the licence, and calls use with those
// files.
func (r release) build(system, arch string, use func(fs.FS) error) error {
	dir, err := os.MkdirTemp("", "dist")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	compile := exec.Command("go", "build", fmt.Sprint("-trimpath=", r.trimpath), "-o", dir+string(filepath.Separator),
		"-ldflags=-s -w -X github.com/tfwitness/tfwitness/internal/cli.version="+r.version, "./cmd/tfwitness")
	compile.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
	compile.Stderr = os.Stderr
	if err := compile.Run(); err != nil {
		return err
	}
	licence, err := os.ReadFile("LICENSE")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "LICENSE"), licence, 0o644); err != nil {
		return err
	}
	return use(os.DirFS(dir))
}

func packTar(w io.Writer, files fs.FS) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
}

func packZip(w io.Writer, files fs.FS) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(files), archive.Close())
}
