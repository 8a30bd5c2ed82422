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
	// lockWait lets the system release the lock of a probe that has just been killed.
	lockWait = 2 * time.Second
	// loginDigits is how much of the hash of the credentials is stored. It tells two logins apart, and
	// is too little to confirm a guess at a password.
	loginDigits = 5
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

// Identity tells one configuration of a provider from another. Only hashes of Place and Login are stored.
type Identity struct {
	// Place differs where the provider's settings point at another server, region or the like.
	Place string
	// Login differs where the provider may have other credentials, and so another account.
	Login string
	// Session is random, and is the same for all that one run creates through the configuration.
	Session string
}

// Entry is one object that exists, or may.
type Entry struct {
	Address string `json:"address"`
	Type    string `json:"type"`
	// Provider is the source address, and Account a hash of what decides where the provider writes.
	Provider string `json:"provider"`
	Account  string `json:"account"`
	Salt     string `json:"salt"`
	// Login is the start of a hash of the provider's credentials.
	Login   string `json:"login,omitempty"`
	Session string `json:"session,omitempty"`
	// Claim says why the object is a probe's own. It is zero in the entry of a release that made
	// its copies under their configured names.
	Claim ownership.Claim `json:"claim,omitzero"`
	// Original holds the first configuration of the resource, under which a destroy is known to be allowed.
	Original json.RawMessage `json:"original,omitempty"`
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
	locked := make(chan outcome)
	abandoned := make(chan struct{})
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
func (j *Journal) NewEntry(address, typeName, provider string, identity Identity) *Entry {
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

// IsIn reports whether the object was made through a provider that pointed at the same place.
func (e *Entry) IsIn(provider string, identity Identity) bool {
	return e.Provider == provider && e.Account == e.hash(identity.Place)
}

// HasLogin reports whether the object was made with the same credentials.
func (e *Entry) HasLogin(identity Identity) bool {
	return e.Login == e.hash(identity.Login)[:loginDigits]
}

// SharesLoginWith reports whether two objects were made in one run, through one provider configuration.
func (e *Entry) SharesLoginWith(other *Entry) bool {
	return e.Session != "" && e.Session == other.Session
}

// File is where the entry is stored.
func (e *Entry) File() string { return e.file }

// Content is what an entry says of its object. The fields are those of Entry, and may be null.
type Content struct {
	Original, Creating cty.Value
	Objects            []client.Object
}

// Record stores the entry.
func (e *Entry) Record(schema *protocol.Block, content Content) error {
	var originalErr, creatingErr error
	e.Original, originalErr = e.conceal(schema, content.Original)
	e.Creating, creatingErr = e.conceal(schema, content.Creating)
	err := errors.Join(originalErr, creatingErr)
	e.Objects = nil
	for _, object := range content.Objects {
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
func (e *Entry) Recall(schema *protocol.Block) (Content, error) {
	var content Content
	var err error
	// A destroy can do without the original.
	content.Original, _ = e.restore(schema, e.Original)
	content.Creating, err = e.restore(schema, e.Creating)
	for _, object := range e.Objects {
		state, stateErr := e.restore(schema, object.State)
		err = cmp.Or(err, stateErr)
		content.Objects = append(content.Objects, client.Object{Type: e.Type, Value: state, Private: object.Private, Identity: object.Identity})
	}
	return content, err
}

// Forget removes the entry from the disk.
func (e *Entry) Forget() error {
	if err := os.Remove(e.file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %w", ErrUnwritable, err)
	}
	return nil
}
