package history

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"os"
	"path/filepath"

	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// Place is where one state's history is kept. The zero value keeps none.
type Place struct {
	File string
	// Earlier is where a release that went by workspace alone kept it. It is read until File exists.
	Earlier string
}

// Files returns an example of each kind of file that is written at the place.
func (p Place) Files() []string {
	return []string{p.File, filepath.Join(filepath.Dir(p.File), plansFolder, filepath.Base(p.File))}
}

// StateDir is tfwitness's folder in the user's state folder, or "" if there is none.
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

// PlaceOf finds the history of the state that an engine works on. dir is the --history-dir option,
// or "" for the user's state folder. rootName is the root module's name in its repository. Call it
// after the engine has run, since a new state gets its identity when it is first written.
func PlaceOf(in engine.Invocation, rootName, dir string) Place {
	byWorkspace := url.PathEscape(in.Workspace()) + ".json"
	place := Place{Earlier: filepath.Join(dir, shortHash(rootName, 8), byWorkspace)}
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
