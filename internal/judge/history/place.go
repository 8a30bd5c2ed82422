package history

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"os"
	"path/filepath"

	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// FileLocation is the location of one state's history file. With the zero value, the history is not stored.
type FileLocation struct {
	File string
	// Earlier is the path at which older releases of tfwitness stored the history file. The history is read from there
	// if no file exists yet at the current path, which is in the File field.
	Earlier string
}

// ExamplePathForEachKindOfStoredFile returns one example path for each kind of file that the history writes: the
// history itself, and the findings of a saved plan.
func (p FileLocation) ExamplePathForEachKindOfStoredFile() []string {
	return []string{p.File, filepath.Join(filepath.Dir(p.File), plansFolder, filepath.Base(p.File))}
}

// UserStateDir returns tfwitness's folder under XDG_STATE_HOME, or else under ~/.local/state. It returns "" if there
// is no home folder.
func UserStateDir() string {
	if base := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "tfwitness")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".local", "state", "tfwitness")
}

// LocateHistoryFile returns the location of the file that records earlier applies of a Terraform state. historyDir is
// the --history-dir option, or "" for the default folder. rootModuleName is the root module's path in its repository.
//
// Call this function after Terraform has run. The location depends on the "lineage" field of a local state file, and a
// new state has no lineage until Terraform first writes it.
func LocateHistoryFile(invocation engine.Invocation, rootModuleName, historyDir string) FileLocation {
	byWorkspace := url.PathEscape(invocation.Workspace()) + ".json"
	place := FileLocation{Earlier: filepath.Join(historyDir, shortHash(rootModuleName, 8), byWorkspace)}
	if historyDir == "" {
		place.Earlier = filepath.Join(invocation.DataDir, "tfwitness", "history", byWorkspace)
		if UserStateDir() == "" {
			return place
		}
		historyDir = filepath.Join(UserStateDir(), "history")
	}
	place.File = filepath.Join(historyDir, shortHash(invocation.TextIdentifyingState(rootModuleName), 16)+".json")
	return place
}

func shortHash(text string, bytes int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:bytes])
}
