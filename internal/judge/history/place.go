package history

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"os"
	"path/filepath"

	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// Location is the location of one state's history file. With the zero value, the history is not stored.
type Location struct {
	File string
	// Earlier is the path that older releases used, which depends only on the workspace. It is read if File does
	// not exist yet.
	Earlier string
}

// Files returns one example path for each kind of file that the history writes: the history itself, and the
// findings of a saved plan.
func (p Location) Files() []string {
	return []string{p.File, filepath.Join(filepath.Dir(p.File), plansFolder, filepath.Base(p.File))}
}

// StateDir returns tfwitness's folder under XDG_STATE_HOME, or else under ~/.local/state. It returns "" if there
// is no home folder.
func StateDir() string {
	if base := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "tfwitness")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".local", "state", "tfwitness")
}

// LocationOf finds the history of the state that an engine works on. dir is the --history-dir option,
// or "" for the user's state folder. rootName is the root module's name in its repository. Call it
// after the engine has run, since a new state gets its identity when it is first written.
func LocationOf(in engine.Invocation, rootName, dir string) Location {
	byWorkspace := url.PathEscape(in.Workspace()) + ".json"
	place := Location{Earlier: filepath.Join(dir, shortHash(rootName, 8), byWorkspace)}
	if dir == "" {
		place.Earlier = filepath.Join(in.DataDir, "tfwitness", "history", byWorkspace)
		if StateDir() == "" {
			return place
		}
		dir = filepath.Join(StateDir(), "history")
	}
	place.File = filepath.Join(dir, shortHash(in.StateIdentity(rootName), 16)+".json")
	return place
}

func shortHash(text string, bytes int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:bytes])
}
