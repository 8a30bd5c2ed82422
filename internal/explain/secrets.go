package explain

import (
	"regexp"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/body"
	"github.com/tfwitness/tfwitness/internal/traffic/warning"
)

// maxLearnt is how many bytes of a log's secrets go into the run's collector. A log can hold any
// number of them. Past the limit, each still stays out of the finding that it came with.
const maxLearnt = 256 << 10

const (
	// minCredential keeps a short string, such as a token's type, from masking ordinary words.
	minCredential = 8
	// headerAllowance is roughly how many bytes of credentials an exchange's headers hold.
	headerAllowance = 512
)

// nameInText matches each name in a path or a text.
var nameInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w-]+`) })

// namesCredential reports whether the names in a path make its value a credential. A log has no schema
// and marks few values as sensitive, so names are the main hint.
func namesCredential(path string) bool {
	return redact.NamesCredential(nameInText().FindAllString(path, -1)...)
}

// learn gives the run's collector the strings of an argument that is named like a credential, since
// another argument or an API's warning may repeat them.
func (x *Explainer) learn(p problem) {
	was, now, hasValues := p.values()
	if !hasValues {
		return
	}
	for _, leaf := range compare.Leaves(cty.TupleVal([]cty.Value{was, now})) {
		if text := compare.Text(leaf); len(text) >= minCredential && namesCredential(p.path) && x.hasRoomFor(len(text)) {
			x.policy.Secrets.Add(text)
		}
	}
}

// hasRoomFor counts bytes against maxLearnt.
func (x *Explainer) hasRoomFor(size int) bool {
	if x.learnt+size > maxLearnt {
		return false
	}
	x.learnt += size
	return true
}

// withoutSecretKeys hides a path's map keys, unless the user allows values and nothing suggests a secret.
func (x *Explainer) withoutSecretKeys(path string) string {
	attribute, _, _ := strings.Cut(path, `["`)
	if x.policy.Allows(redact.Uncertain) && !namesCredential(attribute) && !x.policy.Secrets.Holds(path) {
		return path
	}
	return mapKey().ReplaceAllString(path, "[...]")
}

// learnFromExchange returns a collector with the secrets of one exchange, which the run's own gets
// too while there is room.
func (x *Explainer) learnFromExchange(e *traffic.Exchange) *redact.Secrets {
	own := &redact.Secrets{}
	warning.LearnSecrets(e, own)
	if x.hasRoomFor(len(e.Request.Body) + len(e.Response.Body) + headerAllowance) {
		warning.LearnSecrets(e, x.policy.Secrets)
	}
	for _, secret := range secretsSent(e) {
		own.Add(secret)
		if x.hasRoomFor(len(secret)) {
			x.policy.Secrets.Add(secret)
		}
	}
	return own
}

// secretsSent returns the values in a request that a watched run would know from the schema to be
// sensitive: those named like a credential, and the data of what the path calls a secret.
func secretsSent(e *traffic.Exchange) (secrets []string) {
	root, _ := body.Parse(e.Request.Body[:min(len(e.Request.Body), maxLearnt)])
	root.Unpack()
	storesSecret := strings.Contains(e.Target, "secret")
	for _, leaf := range root.Leaves() {
		for at := leaf; at != nil && len(leaf.Text) >= minCredential; at = at.Parent {
			isData := strings.HasSuffix(strings.ToLower(at.Name), "data") && at.Name != "metadata"
			if redact.LooksSecret(at.Name) || redact.NamesCredential(at.Name) || storesSecret && isData {
				secrets = append(secrets, leaf.Text)
				break
			}
		}
	}
	return secrets
}
