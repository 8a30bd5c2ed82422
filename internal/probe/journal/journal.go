// Package journal keeps an on-disk record of the remote objects that the probe command has created, so that the next
// run can destroy them if the process is killed. The record contains no secrets, as conceal.go explains.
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

	atomicfile "github.com/natefinch/atomic"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/filelock"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/client"
)

const (
	entrySuffix = ".json"
	// loginDigits is how many hexadecimal digits of the hash of the provider's credentials are stored. Five digits are
	// enough to tell two sets of credentials apart. They are too few to confirm a guessed password, because many wrong
	// guesses give the same five digits.
	loginDigits = 5
)

var (
	// ErrBusy says that another probe of the same root module has locked the journal.
	ErrBusy = errors.New("another probe is running in this folder")
	// ErrUnwritable says that the file which records a created object could not be written or removed.
	ErrUnwritable = errors.New("cannot keep the record of what is created")
)

// Journal records on disk the objects that probes of one root module have created and not yet destroyed. It is
// safe for concurrent use.
type Journal struct {
	// Dir is the directory of the journal. It holds one file for each recorded object.
	Dir string
	// Left holds the entries of the objects that earlier runs did not destroy, the newest first.
	Left []*CreatedObject

	secrets *redact.Secrets
	// restorable holds the strings in the user's Terraform configuration that contain a secret, longest first. Files on
	// disk contain only hashes of such strings. When a file is loaded, each hash is turned back into its string by
	// hashing the strings in this list and looking for a match.
	restorable []string
	last       atomic.Int64
	unlock     func()
}

// AccountIdentity identifies the server or account that a provider configuration writes to, and the credentials that it
// uses. The journal stores only hashes of the Place and Login fields.
type AccountIdentity struct {
	// Place is the concatenation of the provider settings that select a server or an account, such as the host and
	// the region.
	Place string
	// Login is the concatenation of everything that may determine the provider's credentials: all of the provider's
	// settings, and the sizes and modification times of files such as ~/.aws/credentials.
	Login string
	// Session is a random id that is generated for each provider configuration in each run of the probe command. It is
	// saved with every object that is created. Objects with the same Session are therefore in the same account.
	Session string
}

// CreatedObject is the journal's record of one object that a probe created, or started to create.
type CreatedObject struct {
	Address string `json:"address"`
	Type    string `json:"type"`
	// Provider is the provider's source address. Account is a hash of the provider settings that select the server or
	// account, such as the host and the region.
	Provider string `json:"provider"`
	Account  string `json:"account"`
	Salt     string `json:"salt"`
	// Login is the first few digits of a hash of the provider's credentials.
	Login   string `json:"login,omitempty"`
	Session string `json:"session,omitempty"`
	// Ownership is the evidence that the probe command created the remote object, and so may destroy it. An example is
	// a random suffix in the object's name. The field is empty if an older release of tfwitness wrote the entry.
	Ownership ownership.EvidenceOfOwnership `json:"claim,omitzero"`
	// Original is the configuration that the remote object was first created with. It is kept in case destroying the
	// object fails because the probe command has since turned on an argument such as deletion_protection. The object is
	// then updated back to this configuration, and the destroy is tried again.
	Original json.RawMessage `json:"original,omitempty"`
	// Creating is the configuration of the object that is being created right now. It is saved before the provider is
	// asked to create the object, and cleared once the provider has returned the object's state.
	Creating json.RawMessage `json:"creating,omitempty"`
	// Objects holds the states that a later run needs in order to find and destroy the resource's remote object.
	// Normally there is one element, which is the object's current state.
	//
	// While the resource is being recreated, its new object has no state yet. Objects then holds the states of the
	// resource's previous objects, because the new object often gets the same id as one of them.
	Objects []StoredObjectState `json:"objects,omitempty"`

	journal *Journal
	file    string
}

// StoredObjectState is the saved state of a remote object, with everything that a provider needs to read and destroy
// the object.
type StoredObjectState struct {
	State    json.RawMessage `json:"state"`
	Private  []byte          `json:"private,omitempty"`
	Identity []byte          `json:"identity,omitempty"`
}

// Open locks and reads the journal of the root module in rootModuleDir. Each root module's journal is a subdirectory of
// journalsDir. configStrings are all the strings in the module's configuration, and secrets identifies those that must
// not be written to disk.
func Open(journalsDir, rootModuleDir string, secrets *redact.Secrets, configStrings []string) (*Journal, error) {
	sum := sha256.Sum256([]byte(rootModuleDir))
	j := &Journal{Dir: filepath.Join(journalsDir, hex.EncodeToString(sum[:12])), secrets: secrets, restorable: selectTextsContainingSecrets(secrets, configStrings)}
	if err := os.MkdirAll(j.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnwritable, err)
	}
	if err := j.lock(); err != nil {
		return nil, err
	}
	if err := j.readEntriesFromDisk(); err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

func (j *Journal) lock() (err error) {
	j.unlock, err = filelock.Acquire(filepath.Join(j.Dir, "lock"))
	if errors.Is(err, filelock.ErrHeld) {
		return ErrBusy
	}
	return err
}

func (j *Journal) readEntriesFromDisk() error {
	files, err := os.ReadDir(j.Dir)
	for _, file := range slices.Backward(files) {
		digits, isEntry := strings.CutSuffix(file.Name(), entrySuffix)
		number, notOurs := strconv.ParseInt(digits, 10, 64)
		if !isEntry || notOurs != nil {
			continue
		}
		entry := &CreatedObject{journal: j, file: filepath.Join(j.Dir, file.Name())}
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

// NewEntry returns a journal entry for one object, without writing it to disk yet. Call it for a resource's
// dependencies before the resource itself. The next run destroys leftover objects in the reverse order of these calls,
// so a dependency is then destroyed last.
func (j *Journal) NewEntry(address, typeName, provider string, identity AccountIdentity) *CreatedObject {
	e := &CreatedObject{Address: address, Type: typeName, Provider: provider, Salt: rand.Text(), Session: identity.Session, journal: j}
	e.Account = e.saltedHash(identity.Place)
	e.Login = e.saltedHash(identity.Login)[:loginDigits]
	e.file = filepath.Join(j.Dir, fmt.Sprintf("%09d%s", j.last.Add(1), entrySuffix))
	return e
}

func (e *CreatedObject) saltedHash(text string) string {
	sum := sha256.Sum256([]byte(e.Salt + text))
	return hex.EncodeToString(sum[:12])
}

// WasCreatedWithSameProviderAndServer reports whether the remote object that the entry records was created by the given
// provider, on the server or account that identity describes.
func (e *CreatedObject) WasCreatedWithSameProviderAndServer(provider string, identity AccountIdentity) bool {
	return e.Provider == provider && e.Account == e.saltedHash(identity.Place)
}

// WasCreatedWithCredentials reports whether the entry's object was created with the same credentials as identity has.
func (e *CreatedObject) WasCreatedWithCredentials(identity AccountIdentity) bool {
	return e.Login == e.saltedHash(identity.Login)[:loginDigits]
}

// IsFromSameRunAndProviderConfig reports whether two objects were made in one run, through one provider configuration.
func (e *CreatedObject) IsFromSameRunAndProviderConfig(other *CreatedObject) bool {
	return e.Session != "" && e.Session == other.Session
}

// FilePath returns the path of the entry's file.
func (e *CreatedObject) FilePath() string { return e.file }

// CreatedObjectContent is the decoded form of the data that is saved on disk for one remote object: the resource's
// configurations and the object's states. Unlike the file on disk, it may contain secrets. Each field means the same as
// the field of that name in CreatedObject, and the two configurations may be null.
type CreatedObjectContent struct {
	Original, Creating cty.Value
	Objects            []client.ResourceState
}

// Save writes the entry to disk with the given content, leaving out the secrets.
func (e *CreatedObject) Save(schema *protocol.BlockSchema, content CreatedObjectContent) error {
	var originalErr, creatingErr error
	e.Original, originalErr = e.encodeWithoutSecrets(schema, content.Original)
	e.Creating, creatingErr = e.encodeWithoutSecrets(schema, content.Creating)
	err := errors.Join(originalErr, creatingErr)
	e.Objects = nil
	for _, object := range content.Objects {
		state, stateErr := e.encodeWithoutSecrets(schema, object.Value)
		err = errors.Join(err, stateErr)
		e.Objects = append(e.Objects, StoredObjectState{state, e.discardDataIfItContainsSecret(object.Private), e.discardDataIfItContainsSecret(object.Identity)})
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
func (e *CreatedObject) Load(schema *protocol.BlockSchema) (CreatedObjectContent, error) {
	var content CreatedObjectContent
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
func (e *CreatedObject) Delete() error {
	if err := os.Remove(e.file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %w", ErrUnwritable, err)
	}
	return nil
}
