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
	// schemaSuffix ends the name of a cache file that holds a provider's schemas: one byte for the protocol
	// version, and then the GetSchema response.
	schemaSuffix = ".schema2"
	// namesSuffix ends the name of a cache file that lists the possible environment variable names found in a
	// provider's executable.
	namesSuffix = ".schema-names"
	// crcSize is the length of the CRC-32 checksum with which every cache file starts.
	crcSize = 4
)

// SchemaCache keeps providers' schemas on disk between runs. The zero value caches nothing. Any error in reading
// or writing is treated as a cache miss.
type SchemaCache struct {
	dir string
}

// NewSchemaCache returns the cache for a value of --cache-dir: a folder, "" for the user's cache folder, or "off".
func NewSchemaCache(cacheDirFlag string) SchemaCache {
	switch cacheDirFlag {
	case "off":
		return SchemaCache{}
	case "":
		base, err := os.UserCacheDir()
		if err != nil {
			return SchemaCache{}
		}
		cacheDirFlag = filepath.Join(base, "tfwitness")
	}
	return SchemaCache{dir: filepath.Join(cacheDirFlag, "schemas")}
}

func (c SchemaCache) load(packageHash, providerType string, env environ.Environ) *protocol.ProviderSchemas {
	names := c.readCacheFile(cacheFileName(namesSuffix, packageHash))
	if names == nil {
		return nil
	}
	entry := c.readCacheFile(schemaFileName(packageHash, providerType, names, env))
	if len(entry) == 0 {
		return nil
	}
	return protocol.NewProviderSchemas(protocol.Version(entry[0]), entry[1:])
}

func (c SchemaCache) store(verified install.VerifiedPackage, env environ.Environ, schemas *protocol.ProviderSchemas) {
	if c.dir == "" || os.MkdirAll(c.dir, 0o700) != nil {
		return
	}
	namesEntry := cacheFileName(namesSuffix, verified.Hash())
	names := c.readCacheFile(namesEntry)
	if names == nil {
		var err error
		if names, err = scanExecutableForEnvNames(verified.Executable()); err != nil {
			return
		}
		c.writeCacheFile(namesEntry, names)
	}
	c.writeCacheFile(schemaFileName(verified.Hash(), verified.Type(), names, env), slices.Concat([]byte{byte(schemas.Version)}, schemas.Raw))
	c.evictLeastRecentlyUsedFiles()
}

func schemaFileName(packageHash, providerType string, names envVarNamesInProviderBinary, env environ.Environ) string {
	return cacheFileName(schemaSuffix, append(envVarsAffectingProviderSchemas(env, providerType, names), packageHash)...)
}

func cacheFileName(suffix string, key ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(key, "\x00")))
	return hex.EncodeToString(sum[:16]) + suffix
}

// readCacheFile returns the content of a cache file, or nil if it is missing or fails its checksum.
func (c SchemaCache) readCacheFile(name string) []byte {
	if c.dir == "" {
		return nil
	}
	path := filepath.Join(c.dir, name)
	entry, err := os.ReadFile(path)
	if err != nil || len(entry) < crcSize || binary.BigEndian.Uint32(entry) != crc32.ChecksumIEEE(entry[crcSize:]) {
		return nil
	}
	// Update the cache file's modification time, so that eviction treats the file as recently used.
	_ = os.Chtimes(path, time.Time{}, time.Now())
	return entry[crcSize:]
}

func (c SchemaCache) writeCacheFile(name string, content []byte) {
	crc := binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(content))
	_ = atomic.WriteFile(filepath.Join(c.dir, name), io.MultiReader(bytes.NewReader(crc), bytes.NewReader(content)))
}

// evictLeastRecentlyUsedFiles removes the least recently used cache files until their total size is within cacheLimit.
// The folder may hold the user's own files too, so only files named like cache entries, of any format version,
// are considered.
func (c SchemaCache) evictLeastRecentlyUsedFiles() {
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
		total += file.Size()
		if total > cacheLimit {
			_ = os.Remove(filepath.Join(c.dir, file.Name()))
		}
	}
}
