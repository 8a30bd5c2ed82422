package process

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
)

const (
	cacheLimit  = 256 << 20
	cacheSuffix = ".schema1"
	// An entry is a CRC-32 of the rest, the protocol version, and the GetSchema response.
	cacheHeader = 5
)

// SchemaCache keeps providers' schemas between runs. The zero value keeps nothing. Every failure
// is only a miss.
type SchemaCache struct {
	dir string
}

// NewSchemaCache takes the --cache-dir option: a folder, "" for the user's cache folder, or "off".
func NewSchemaCache(option string) SchemaCache {
	switch option {
	case "off":
		return SchemaCache{}
	case "":
		base, err := os.UserCacheDir()
		if err != nil {
			return SchemaCache{}
		}
		option = filepath.Join(base, "tfwitness")
	}
	return SchemaCache{dir: filepath.Join(option, "schemas")}
}

// Load returns the schemas that the package with this checksum gave under this environment, or nil.
func (c SchemaCache) Load(hash string, env []string) *protocol.Schemas {
	if c.dir == "" {
		return nil
	}
	path := c.path(hash, env)
	entry, err := os.ReadFile(path)
	if err != nil || len(entry) < cacheHeader || binary.BigEndian.Uint32(entry) != crc32.ChecksumIEEE(entry[4:]) {
		return nil
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // Marks it as recently used.
	return protocol.NewSchemas(protocol.Version(entry[4]), entry[cacheHeader:])
}

// Fetch asks a process for its schemas, and stores them unless they hold an error.
func (c SchemaCache) Fetch(ctx context.Context, launch Launch, process *Process) (*protocol.Schemas, error) {
	raw, err := process.Call(ctx, protocol.GetSchema, nil)
	if err != nil {
		return nil, err
	}
	schemas := protocol.NewSchemas(process.Version, raw)
	if c.dir != "" && schemas.Err() == nil && os.MkdirAll(c.dir, 0o700) == nil {
		version := []byte{byte(process.Version)}
		header := binary.BigEndian.AppendUint32(nil, crc32.Update(crc32.ChecksumIEEE(version), crc32.IEEETable, raw))
		_ = atomic.WriteFile(c.path(launch.Package.Hash(), launch.Env), io.MultiReader(bytes.NewReader(append(header, version...)), bytes.NewReader(raw)))
		c.trim()
	}
	return schemas, nil
}

// Open starts a provider and returns it, ready for calls, with its schemas.
func (c SchemaCache) Open(ctx context.Context, launch Launch) (*Process, *protocol.Schemas, error) {
	process, err := Start(launch)
	if err != nil {
		return nil, nil, err
	}
	schemas := c.Load(launch.Package.Hash(), launch.Env)
	if schemas == nil || !schemas.CallOptional() {
		schemas, err = c.Fetch(ctx, launch, process)
	}
	if err == nil {
		err = schemas.Err()
	}
	if err != nil {
		process.Stop()
		return nil, nil, process.WithCrash(fmt.Errorf("provider %s gave no schema: %w", launch.Package.Source, err))
	}
	return process, schemas, nil
}

// path covers the environment as well as the package, because a variable can turn a required
// argument into an optional one.
func (c SchemaCache) path(hash string, env []string) string {
	env = slices.DeleteFunc(slices.Clone(env), cannotShapeSchema)
	slices.Sort(env)
	sum := sha256.Sum256([]byte(hash + "\x00" + strings.Join(env, "\x00")))
	return filepath.Join(c.dir, hex.EncodeToString(sum[:16])+cacheSuffix)
}

// cannotShapeSchema picks the variables of the shell, the engine and tfwitness that change from
// one run or folder to the next.
func cannotShapeSchema(entry string) bool {
	return slices.ContainsFunc([]string{"_=", "PWD=", "OLDPWD=", "SHLVL=", "TF_VAR_", "TF_CLI_ARGS", "TF_DATA_DIR=", "TF_WORKSPACE=", "TFWITNESS_"},
		func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
}

// trim removes the least recently used files beyond the limit.
func (c SchemaCache) trim() {
	entries, _ := os.ReadDir(c.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.Contains(entry.Name(), cacheSuffix) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		if total += file.Size(); total > cacheLimit {
			_ = os.Remove(filepath.Join(c.dir, file.Name()))
		}
	}
}
