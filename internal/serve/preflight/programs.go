package preflight

import (
	"path/filepath"
	"slices"
	"strings"
)

// plainPrograms are programs that provisioners often run, and that do their own work. None of them
// runs the user's tasks or code, as make, python or ansible do, so none starts an engine.
var plainPrograms = strings.Fields(`
	awk base64 basename cat chgrp chmod chown cksum cmp comm cp cut date dd df diff dirname du egrep envsubst expr fgrep
	file gawk grep head hostname id install jq ln logger ls md5sum mkdir mkfifo mktemp mv od paste printenv ps readlink realpath
	rm rmdir sed seq sha1sum sha256sum sha512sum shasum sleep sort split stat sync tail tee touch tr truncate uname
	uniq uuidgen wc which whoami xxd yq

	bzip2 gunzip gzip tar unzip xz zip zstd

	curl dig gpg host nc nslookup openssl ping rsync scp sftp ssh ssh-add ssh-keygen ssh-keyscan wget

	aws az bq consul doctl docker eksctl flux gcloud gh git gsutil hcloud helm istioctl kubectl kustomize
	mongosh mysql nomad oci pg_dump pg_isready pg_restore podman psql redis-cli sqlcmd vault
`)

// systemFolders hold the real programs of those names. Elsewhere, ./bin/aws may be anything.
var systemFolders = []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin"}

// startsNoEngine takes a program as a command names it: by its name alone, or by its path.
func startsNoEngine(program string) bool {
	name := filepath.Base(program)
	isSystemProgram := program == name || slices.Contains(systemFolders, filepath.Dir(program))
	return isSystemProgram && slices.Contains(plainPrograms, name)
}
