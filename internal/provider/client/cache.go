package client

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/install"
)

const (
	cacheLimit = 256 << 20
	// A schema entry holds the protocol version in one byte, and then the GetSchema response.
	schemaSuffix = ".schema2"
	// A names entry holds the variable names that a package's program mentions.
	namesSuffix = ".schema-names"
	// Every entry starts with a CRC-32 of the rest.
	crcSize = 4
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

func (c SchemaCache) load(packageHash, providerType string, env environ.Environ) *protocol.Schemas {
	names := c.read(entryName(namesSuffix, packageHash))
	if names == nil {
		return nil
	}
	entry := c.read(schemaEntry(packageHash, providerType, names, env))
	if len(entry) == 0 {
		return nil
	}
	return protocol.NewSchemas(protocol.Version(entry[0]), entry[1:])
}

func (c SchemaCache) store(verified install.Package, env environ.Environ, schemas *protocol.Schemas) {
	if c.dir == "" || os.MkdirAll(c.dir, 0o700) != nil {
		return
	}
	namesEntry := entryName(namesSuffix, verified.Hash())
	names := c.read(namesEntry)
	if names == nil {
		var err error
		if names, err = namesInProgram(verified.Executable()); err != nil {
			return
		}
		c.write(namesEntry, names)
	}
	c.write(schemaEntry(verified.Hash(), verified.Type(), names, env), slices.Concat([]byte{byte(schemas.Version)}, schemas.Raw))
	c.trim()
}

func schemaEntry(packageHash, providerType string, names mentionedNames, env environ.Environ) string {
	return entryName(schemaSuffix, append(shapingVariables(env, providerType, names), packageHash)...)
}

func entryName(suffix string, key ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(key, "\x00")))
	return hex.EncodeToString(sum[:16]) + suffix
}

// read returns nil for an entry that is missing or damaged.
func (c SchemaCache) read(name string) []byte {
	if c.dir == "" {
		return nil
	}
	path := filepath.Join(c.dir, name)
	entry, err := os.ReadFile(path)
	if err != nil || len(entry) < crcSize || binary.BigEndian.Uint32(entry) != crc32.ChecksumIEEE(entry[crcSize:]) {
		return nil
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // Marks it as recently used.
	return entry[crcSize:]
}

func (c SchemaCache) write(name string, content []byte) {
	crc := binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(content))
	_ = atomic.WriteFile(filepath.Join(c.dir, name), io.MultiReader(bytes.NewReader(crc), bytes.NewReader(content)))
}

// trim removes the least recently used entries beyond the limit, those of older formats included.
// The folder may be the user's own, so a file counts only if it is named as entryName names it.
func (c SchemaCache) trim() {
	isEntry := regexp.MustCompile(`^[0-9a-f]{32}\.schema(\d*|-names)$`).MatchString
	entries, _ := os.ReadDir(c.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && isEntry(entry.Name()) {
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
