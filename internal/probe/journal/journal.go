// Package journal keeps on disk which objects a probe has made, so that the next run can remove
// them after a kill. It holds no secret: see conceal.go.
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
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/client"
)

const (
	entrySuffix = ".json"
	// lockWait is how long to wait for the journal's lock. The system needs a moment to release the lock of a
	// probe that has just been killed.
	lockWait = 2 * time.Second
	// loginDigits is how many digits of the hash of the credentials are stored. That is enough to tell two logins
	// apart, and too little to confirm a guessed password.
	loginDigits = 5
)

var (
	// ErrBusy says that another probe of the same root module has locked the journal.
	ErrBusy = errors.New("another probe is running in this folder")
	// ErrUnwritable says that an entry could not be stored or removed.
	ErrUnwritable = errors.New("cannot keep the record of what is created")
)

// Journal records on disk the objects that probes of one root module have created and not yet destroyed. It is
// safe for concurrent use.
type Journal struct {
	// Dir holds one file for each object.
	Dir string
	// Left holds the entries of the objects that earlier runs did not destroy, the newest first.
	Left []*Entry

	secrets *redact.Secrets
	// restorable holds the configuration's strings that contain a secret, the longest first. They are stored as
	// hashes, and recovered by hashing them again.
	restorable []string
	last       atomic.Int64
	unlock     func()
}

// AccountIdentity tells one configuration of a provider from another. Only hashes of Place and Login are stored.
type AccountIdentity struct {
	// Place joins the provider settings that select a server or an account, such as the host and the region.
	Place string
	// Login joins everything that may select the credentials: all provider settings, and the sizes and times of
	// login files.
	Login string
	// Session is a random id. All objects that one run creates through one provider configuration share it.
	Session string
}

// Entry is the journal's record of one object that a probe created, or started to create.
type Entry struct {
	Address string `json:"address"`
	Type    string `json:"type"`
	// Provider is the source address, and Account a hash of what decides where the provider writes.
	Provider string `json:"provider"`
	Account  string `json:"account"`
	Salt     string `json:"salt"`
	// Login is the first few digits of a hash of the provider's credentials.
	Login   string `json:"login,omitempty"`
	Session string `json:"session,omitempty"`
	// Ownership is the proof that probe created the object, and may destroy it. It is zero in an entry from an old
	// release, which created objects under their configured names.
	Ownership ownership.Proof `json:"claim,omitzero"`
	// Original is the configuration that the resource was first created with. If a tried argument blocks the
	// destroy, the object is updated back to this.
	Original json.RawMessage `json:"original,omitempty"`
	// Creating is the configuration of a creation that has started, and whose result is not known yet.
	Creating json.RawMessage `json:"creating,omitempty"`
	// Objects holds the current object. During a creation it holds the resource's earlier, destroyed objects
	// instead, because the new one often gets the same id.
	Objects []StoredObjectState `json:"objects,omitempty"`

	journal *Journal
	file    string
}

// StoredObjectState is what a provider needs to find and destroy an object.
type StoredObjectState struct {
	State    json.RawMessage `json:"state"`
	Private  []byte          `json:"private,omitempty"`
	Identity []byte          `json:"identity,omitempty"`
}

// Open locks and reads the journal of a root module, which is in a folder below parent. texts are all the strings
// of the configuration, and secrets tells which of them must not be stored.
func Open(parent, root string, secrets *redact.Secrets, texts []string) (*Journal, error) {
	sum := sha256.Sum256([]byte(root))
	j := &Journal{Dir: filepath.Join(parent, hex.EncodeToString(sum[:12])), secrets: secrets, restorable: textsWithSecrets(secrets, texts)}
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
	locked := make(chan outcome, 1)
	go func() {
		unlock, err := lockedfile.MutexAt(filepath.Join(j.Dir, "lock")).Lock()
		locked <- outcome{unlock, err}
	}()
	select {
	case got := <-locked:
		j.unlock = got.unlock
		return got.err
	case <-time.After(lockWait):
		// The attempt cannot be cancelled, so release the lock if it is granted later.
		go func() {
			if got := <-locked; got.err == nil {
				got.unlock()
			}
		}()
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

// Close unlocks the journal, so that another probe can run.
func (j *Journal) Close() { j.unlock() }

// NewEntry returns an entry that is not on disk yet. Create the entries of dependencies first, because the next
// run destroys leftover objects newest first.
func (j *Journal) NewEntry(address, typeName, provider string, identity AccountIdentity) *Entry {
	e := &Entry{Address: address, Type: typeName, Provider: provider, Salt: rand.Text(), Session: identity.Session, journal: j}
	e.Account = e.hash(identity.Place)
	e.Login = e.hash(identity.Login)[:loginDigits]
	e.file = filepath.Join(j.Dir, fmt.Sprintf("%09d%s", j.last.Add(1), entrySuffix))
	return e
}

func (e *Entry) hash(text string) string {
	sum := sha256.Sum256([]byte(e.Salt + text))
	return hex.EncodeToString(sum[:12])
}

// HasSameProviderAndServer reports whether the entry's object was created by this provider, pointed at the same server or
// account.
func (e *Entry) HasSameProviderAndServer(provider string, identity AccountIdentity) bool {
	return e.Provider == provider && e.Account == e.hash(identity.Place)
}

// WasCreatedWithCredentials reports whether the entry's object was created with the same credentials as identity has.
func (e *Entry) WasCreatedWithCredentials(identity AccountIdentity) bool {
	return e.Login == e.hash(identity.Login)[:loginDigits]
}

// IsFromSameRunAndProviderConfig reports whether two objects were made in one run, through one provider configuration.
func (e *Entry) IsFromSameRunAndProviderConfig(other *Entry) bool {
	return e.Session != "" && e.Session == other.Session
}

// FilePath returns the path of the entry's file.
func (e *Entry) FilePath() string { return e.file }

// EntryContent holds the values of an Entry in decoded form, with secrets included. Original and Creating may be null.
type EntryContent struct {
	Original, Creating cty.Value
	Objects            []client.ResourceState
}

// Save writes the entry to disk with the given content, leaving out the secrets.
func (e *Entry) Save(schema *protocol.Block, content EntryContent) error {
	var originalErr, creatingErr error
	e.Original, originalErr = e.encodeWithoutSecrets(schema, content.Original)
	e.Creating, creatingErr = e.encodeWithoutSecrets(schema, content.Creating)
	err := errors.Join(originalErr, creatingErr)
	e.Objects = nil
	for _, object := range content.Objects {
		state, stateErr := e.encodeWithoutSecrets(schema, object.Value)
		err = errors.Join(err, stateErr)
		e.Objects = append(e.Objects, StoredObjectState{state, e.dropIfContainsSecret(object.Private), e.dropIfContainsSecret(object.Identity)})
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

// Load decodes the content that Save wrote. A secret value comes back as null, unless the current configuration
// still contains it.
func (e *Entry) Load(schema *protocol.Block) (EntryContent, error) {
	var content EntryContent
	var err error
	// Ignore an error here: the object can usually be destroyed without its original configuration.
	content.Original, _ = e.decodeAndRestoreSecrets(schema, e.Original)
	content.Creating, err = e.decodeAndRestoreSecrets(schema, e.Creating)
	for _, object := range e.Objects {
		state, stateErr := e.decodeAndRestoreSecrets(schema, object.State)
		err = cmp.Or(err, stateErr)
		content.Objects = append(content.Objects, client.ResourceState{Type: e.Type, Value: state, Private: object.Private, Identity: object.Identity})
	}
	return content, err
}

// Delete removes the entry's file.
func (e *Entry) Delete() error {
	if err := os.Remove(e.file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %w", ErrUnwritable, err)
	}
	return nil
}
