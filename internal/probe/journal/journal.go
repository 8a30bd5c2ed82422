// Package journal keeps on disk which objects a probe has made, so that the next run can remove
// them after a kill. It holds no secret: see conceal.go.
//
// It may import tf, provider and finding/redact.
package journal

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	atomicfile "github.com/natefinch/atomic"
	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

const (
	entrySuffix = ".json"
	// lockWait lets the system release the lock of a probe that has just been killed.
	lockWait = 2 * time.Second
)

var (
	// ErrBusy says that another probe holds the journal.
	ErrBusy = errors.New("another probe is running in this folder")
	// ErrUnwritable says that an entry could not be stored or removed.
	ErrUnwritable = errors.New("cannot keep the record of what is created")
)

// Journal is the record of one root module. It is safe for concurrent use.
type Journal struct {
	// Dir holds one file for each object.
	Dir string
	// Left holds the entries of earlier runs, the latest first.
	Left []*Entry

	secrets *redact.Secrets
	// restorable holds the texts of the configuration that have a secret in them, the longest first.
	restorable []string
	last       atomic.Int64
	unlock     func()
}

// Entry is one object that exists, or may.
type Entry struct {
	Address string `json:"address"`
	Type    string `json:"type"`
	// Provider is the source address, and Account a hash of what decides where the provider writes.
	Provider string `json:"provider"`
	Account  string `json:"account"`
	Salt     string `json:"salt"`
	// Creating holds the configuration while a creation is under way, whose outcome is not known.
	Creating json.RawMessage `json:"creating,omitempty"`
	// Objects holds the object. During a creation it holds those made before from this resource,
	// since a new one often gets the same id.
	Objects []Object `json:"objects,omitempty"`

	journal *Journal
	file    string
}

// Object is what a provider needs to find and destroy an object.
type Object struct {
	State    json.RawMessage `json:"state"`
	Private  []byte          `json:"private,omitempty"`
	Identity []byte          `json:"identity,omitempty"`
}

// Open locks and reads the journal of a root module, in a folder below parent. texts are the
// strings of the configuration, and secrets must know which of them are secret.
func Open(parent, root string, secrets *redact.Secrets, texts []string) (*Journal, error) {
	sum := sha256.Sum256([]byte(root))
	j := &Journal{Dir: filepath.Join(parent, hex.EncodeToString(sum[:12])), secrets: secrets, restorable: secretOnes(secrets, texts)}
	if err := os.MkdirAll(j.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnwritable, err)
	}
	if err := j.lock(); err != nil {
		return nil, err
	}
	if err := j.read(); err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

func (j *Journal) lock() error {
	type outcome struct {
		unlock func()
		err    error
	}
	locked, abandoned := make(chan outcome), make(chan struct{})
	go func() {
		unlock, err := lockedfile.MutexAt(filepath.Join(j.Dir, "lock")).Lock()
		select {
		case locked <- outcome{unlock, err}:
		case <-abandoned:
			if err == nil {
				unlock()
			}
		}
	}()
	select {
	case got := <-locked:
		j.unlock = got.unlock
		return got.err
	case <-time.After(lockWait):
		close(abandoned)
		return ErrBusy
	}
}

func (j *Journal) read() error {
	files, err := os.ReadDir(j.Dir)
	for _, file := range slices.Backward(files) {
		digits, isEntry := strings.CutSuffix(file.Name(), entrySuffix)
		number, notOurs := strconv.ParseInt(digits, 10, 64)
		if !isEntry || notOurs != nil {
			continue
		}
		entry := &Entry{journal: j, file: filepath.Join(j.Dir, file.Name())}
		text, err := os.ReadFile(entry.file)
		if err == nil {
			err = json.Unmarshal(text, entry)
		}
		if err != nil {
			return fmt.Errorf("cannot read %s, which records an object of an earlier probe; delete it to go on: %w", entry.file, err)
		}
		j.Left = append(j.Left, entry)
		j.last.Store(max(j.last.Load(), number))
	}
	return err
}

// Close releases the journal.
func (j *Journal) Close() { j.unlock() }

// NewEntry returns an entry that is not stored yet. Entries must be made in the order of their
// objects' dependencies, as the next run removes the latest first.
func (j *Journal) NewEntry(address, typeName, provider, account string) *Entry {
	e := &Entry{Address: address, Type: typeName, Provider: provider, Salt: rand.Text(), journal: j}
	e.Account, e.file = e.hash(account), filepath.Join(j.Dir, fmt.Sprintf("%09d%s", j.last.Add(1), entrySuffix))
	return e
}

func (e *Entry) hash(text string) string {
	sum := sha256.Sum256([]byte(e.Salt + text))
	return hex.EncodeToString(sum[:12])
}

// IsIn reports whether the object was made in an account.
func (e *Entry) IsIn(provider, account string) bool {
	return e.Provider == provider && e.Account == e.hash(account)
}

// File is where the entry is stored.
func (e *Entry) File() string { return e.file }

// Record stores the entry. creating is null unless a creation is about to start.
func (e *Entry) Record(schema *protocol.Block, creating cty.Value, objects ...client.Object) error {
	var err error
	if e.Creating, e.Objects = nil, nil; !creating.IsNull() {
		e.Creating, err = e.conceal(schema, creating)
	}
	for _, object := range objects {
		state, stateErr := e.conceal(schema, object.Value)
		err = errors.Join(err, stateErr)
		e.Objects = append(e.Objects, Object{state, e.unlessSecret(object.Private), e.unlessSecret(object.Identity)})
	}
	text, encodeErr := json.Marshal(e)
	if err = errors.Join(err, encodeErr); err == nil {
		err = atomicfile.WriteFile(e.file, bytes.NewReader(text))
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnwritable, err)
	}
	return nil
}

// Recall is the inverse of Record. What was secret is null, unless the configuration still has it.
func (e *Entry) Recall(schema *protocol.Block) (creating cty.Value, objects []client.Object, err error) {
	if creating = compare.Absent; e.Creating != nil {
		creating, err = e.restore(schema, e.Creating)
	}
	for _, object := range e.Objects {
		state, stateErr := e.restore(schema, object.State)
		err = cmp.Or(err, stateErr)
		objects = append(objects, client.Object{Type: e.Type, Value: state, Private: object.Private, Identity: object.Identity})
	}
	return creating, objects, err
}

// Forget removes the entry from the disk.
func (e *Entry) Forget() error {
	if err := os.Remove(e.file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %w", ErrUnwritable, err)
	}
	return nil
}
