package preflight

import (
	"path/filepath"
	"slices"
	"strings"
)

// plainPrograms lists the programs that provisioners often run, and that never start Terraform or OpenTofu. It
// leaves out programs that run the user's own code, such as make, python and ansible.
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

// systemFolders lists the folders where a program can be trusted to be what its name says. Elsewhere, a program
// such as ./bin/aws may be anything.
var systemFolders = []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin"}

// isKnownNotToRunTerraform reports whether a program, given by name or by path, is known never to start Terraform
// or OpenTofu.
func isKnownNotToRunTerraform(program string) bool {
	name := filepath.Base(program)
	isSystemProgram := program == name || slices.Contains(systemFolders, filepath.Dir(program))
	return isSystemProgram && slices.Contains(plainPrograms, name)
}
