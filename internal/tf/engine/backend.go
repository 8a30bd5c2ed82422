package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// Backend describes the backend that stores the state, as `init` recorded it in the .terraform folder.
type Backend struct {
	// Type is the backend's type, such as "s3". It is empty if the configuration names no backend.
	Type   string
	Config map[string]json.RawMessage
	// StateStore reports whether the configuration has a state_store block, which makes a provider plugin store the
	// Terraform state in place of a built-in backend.
	StateStore bool
}

// Backend returns the backend that `init` recorded in the data folder. If there is no record, it returns the zero
// value, which means a local state file.
func (i Invocation) Backend() Backend {
	var recorded struct {
		Backend    Backend
		StateStore *struct{} `json:"state_store"`
	}
	text, _ := textfile.ReadRegularFile(filepath.Join(i.DataDir, "terraform.tfstate"), maxStateMiB)
	_ = json.Unmarshal(text, &recorded)
	recorded.Backend.StateStore = recorded.StateStore != nil
	return recorded.Backend
}

// IsLocal reports whether the state is a file on this machine.
func (b Backend) IsLocal() bool { return !b.StateStore && (b.Type == "" || b.Type == "local") }

// MayRunRemotely reports whether the backend can run a plan or an apply on its own machines.
func (b Backend) MayRunRemotely() bool { return b.Type == "remote" || b.Type == "cloud" }

func (b Backend) stringArgument(argument string) (value string) {
	_ = json.Unmarshal(b.Config[argument], &value)
	return value
}

// locatingVariables lists, for each backend type, the environment variables that can change which state it uses.
var locatingVariables = map[string][]string{
	"cloud":      {"TF_CLOUD_HOSTNAME", "TF_CLOUD_ORGANIZATION"},
	"consul":     {"CONSUL_HTTP_ADDR"},
	"http":       {"TF_HTTP_ADDRESS"},
	"kubernetes": {"KUBE_CTX", "KUBE_CTX_CLUSTER", "KUBE_HOST", "KUBE_NAMESPACE"},
	"pg":         {"PG_CONN_STR", "PG_SCHEMA_NAME", "PG_TABLE_NAME", "PGDATABASE", "PGHOST", "PGPORT"},
	"s3":         {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_S3_ENDPOINT"},
}

// locatingArgument matches the names of backend arguments that say where the state is stored, such as bucket and
// key. Credentials and roles are left out, because they can change between CI jobs that use the same state.
const locatingArgument = `^(address|bucket|conn_str|container_name|config_context|datacenter|endpoints?|host|hostname|key|namespace|organization|` +
	`path|prefix|region|schema_name|secret_suffix|storage_account_name|table_name|workspace_dir|workspace_key_prefix|workspaces)$`

// TextIdentifyingState returns a string that identifies the Terraform state that this run uses. The string is the same
// for all runs on one state, and differs between states. It may include backend settings, so hash it before storing it.
// For a local state file, the string includes rootModuleName, because the file's relative path alone would be the same
// for many root modules.
func (i Invocation) TextIdentifyingState(rootModuleName string) string {
	backend := i.Backend()
	parts := []string{cmp.Or(backend.Type, "local"), i.Workspace()}
	isLocating := regexp.MustCompile(locatingArgument).MatchString
	for _, name := range slices.Sorted(maps.Keys(backend.Config)) {
		var value any
		if isLocating(name) && json.Unmarshal(backend.Config[name], &value) == nil && value != nil {
			parts = append(parts, name+"="+withoutPassword(fmt.Sprint(value)))
		}
	}
	for _, name := range locatingVariables[backend.Type] {
		parts = append(parts, withoutPassword(i.Env.Get(name)))
	}
	if backend.IsLocal() {
		parts = append(parts, rootModuleName, cmp.Or(i.FlagValue("state-out"), i.FlagValue("state")), readStateFileLineage(i.AbsolutePath(i.localStatePath(backend))))
	}
	return strings.Join(parts, "\x00")
}

func withoutPassword(setting string) string {
	if address, err := url.Parse(setting); err == nil && address.Host != "" {
		address.User = nil
		return address.String()
	}
	return setting
}

// localStatePath returns the path of the state file that the local backend writes. A relative path starts from the
// root module.
func (i Invocation) localStatePath(backend Backend) string {
	const name = "terraform.tfstate"
	byWorkspace := cmp.Or(backend.stringArgument("path"), name)
	if workspace := i.Workspace(); workspace != "default" {
		byWorkspace = filepath.Join(cmp.Or(backend.stringArgument("workspace_dir"), name+".d"), workspace, name)
	}
	return cmp.Or(i.FlagValue("state-out"), i.FlagValue("state"), byWorkspace)
}

// readStateFileLineage returns a state file's lineage, the id that a state gets when it is first written, or "". Even
// an encrypted state has it in plain text near the start.
func readStateFileLineage(stateFile string) string {
	file, err := textfile.OpenRegularFile(stateFile)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 4<<10))
	if match := regexp.MustCompile(`"lineage":\s*"([^"]*)"`).FindSubmatch(start); match != nil {
		return string(match[1])
	}
	return ""
}
