package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// Many credentials are never marked as sensitive. This file recognises them by name and by shape.

// credentialWords make a name that of a credential.
var credentialWords = strings.Fields(`
	apikey authorization cookie credential creds dsn hmac jwt kubeconfig pass passcode passphrase passwd password
	pin psk pwd sas secret signature token webhook`)

// credentialPhrases are the same for two words in a row.
var credentialPhrases = []string{"connection string", "conn str", "http auth", "basic auth", "user data"}

// publicKeyKinds are the words before "key" that make it something other than a credential.
var publicKeyKinds = strings.Fields(`
	cache foreign hash host kms label lookup object partition project public range row s3 sort state tag topology`)

// descriptions say something about a credential, or where it is kept. A name in which one follows the
// credential's word, such as token_ttl or secret_name, does not hold the credential itself.
var descriptions = strings.Fields(`
	accessor algorithm alias arn bits cidr count day description dir duration enabled endpoint expiration expiry file
	format id identifier interval length lifetime limit max method min mode name namespace num path per period policy
	prefix ref required role rotation scope second selector size source spec suffix timeout ttl type usage use validity version`)

// switchVerbs start the name of a switch, such as use_token.
var switchVerbs = strings.Fields("allow automount create disable enable generate has is manage require rotate skip use")

var (
	nameWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`) })
	// credentialShape matches a password in a URL, a private key, the tokens whose issuers give them a
	// prefix, the value of an Authorization header, and a command's option. Its one group is the secret part of a URL.
	credentialShape = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://[^/\s:@"]*:([^/\s"]+)@|(?s:-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|$))|` +
			`\b(?:gh[opsur]_|github_pat_|glpat-|xox[abprs]-|hv[sb]\.|[sr]k_live_)[\w.-]{16,}|\beyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}|` +
			`\bhooks\.slack\.com/services/[\w/]+|\b(?:Bearer|Basic) +[\w.~+/-]{16,}=*|--(?:password|token|secret|api-key) +[^\s"$-][^\s"]*`)
	})
	// assignment matches a name with a value in a text, as in `Password=abc;` or `"token": "abc"`.
	assignment = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`([\w.-]+)\\?["']?[ \t]*[=:][ \t]*\\?["']?[^\s"'\\,;{\[]`)
	})
	// literalAssignment is like assignment for a line of source, where only a quoted string is a value.
	literalAssignment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\w.-]+)\\?"?[ \t]*[=:][ \t]*\\?"[^"$\\]`) })
	// assignmentInText matches what a string or a heredoc on a line of source may hold: a name and a
	// value without quotes. An argument of HCL is told from it by the space before its equals sign.
	assignmentInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\w.-]+)(?:=|:[ \t]*)'?[^\s"'\\,;{\[$]`) })
)

// wordsOf splits a name in snake, kebab or camel case into small words in the singular.
func wordsOf(name string) []string {
	words := nameWord().FindAllString(name, -1)
	for i, word := range words {
		word = strings.TrimRight(strings.ToLower(word), "0123456789")
		if stem, isPlural := strings.CutSuffix(word, "ies"); isPlural {
			word = stem + "y"
		}
		if singular := strings.TrimSuffix(word, "s"); isKnownWord(singular) {
			word = singular
		}
		words[i] = word
	}
	return words
}

func isKnownWord(word string) bool {
	return word == "key" || slices.Contains(credentialWords, word) || slices.Contains(descriptions, word)
}

func isDescription(word string) bool { return slices.Contains(descriptions, word) }

// isCredentialName judges one name.
func isCredentialName(name string) bool {
	words := wordsOf(name)
	if len(words) == 0 || slices.Contains(switchVerbs, words[0]) {
		return false
	}
	for i, word := range slices.Backward(words) {
		previous := ""
		if i > 0 {
			previous = words[i-1]
		}
		switch {
		case word == "id" && previous == "secret":
			return true // Vault and Nomad call a credential so.
		case isDescription(word):
			return false
		case word == "key":
			// A key by itself is that of a tag, a map or an object in a store.
			return previous != "" && !slices.Contains(publicKeyKinds, previous) && previous != "s"
		case slices.Contains(credentialWords, word), slices.Contains(credentialPhrases, previous+" "+word):
			return true
		case strings.HasSuffix(word, "password"), strings.HasSuffix(word, "secret"), strings.HasSuffix(word, "token"):
			return true // The words are run together, as in PGPASSWORD.
		}
	}
	return false
}

// NamesCredential reports whether a value is a credential by its own name, or by the name of anything
// that holds it. It takes the names from the outermost to the value's own.
func NamesCredential(names ...string) bool {
	if len(names) == 0 {
		return false
	}
	own := names[len(names)-1]
	if isCredentialName(own) {
		return true
	}
	// The name of a secret is no secret.
	words := wordsOf(own)
	describesHolder := len(words) > 0 && isDescription(words[len(words)-1])
	return !describesHolder && slices.ContainsFunc(names, isCredentialName)
}

// namesAlong returns the names that lead to a part of a value. In a pair such as
// { name = "DB_PASSWORD", value = "..." }, the name counts as that of the value.
func namesAlong(whole cty.Value, path cty.Path) []string {
	var names []string
	for i, step := range path {
		key := compare.StepKey(step)
		if key.Type() != cty.String || !compare.Present(key) {
			continue
		}
		names = append(names, key.AsString())
		if !strings.EqualFold(key.AsString(), "value") {
			continue
		}
		for _, sibling := range []string{"name", "key", "Name", "Key"} {
			name := compare.Follow(whole, compare.Extend(path[:i], cty.GetAttrStep{Name: sibling}))
			if name.Type() == cty.String && compare.Present(name) {
				names = append(names, name.AsString())
			}
		}
	}
	return names
}

// IsCredentialAt reports whether the names on a path into an object make the value there a credential.
func IsCredentialAt(object cty.Value, path cty.Path) bool {
	return NamesCredential(namesAlong(object, path)...)
}

// credentialsIn returns the strings in a value that are credentials by name or by shape, also those
// inside a JSON or YAML document. holders are the names of what holds the value.
func credentialsIn(value cty.Value, holders []string) (found []string) {
	for path, leaf := range compare.Leaves(value) {
		if leaf.Type() != cty.String || leaf.AsString() == "" {
			continue
		}
		names := slices.Concat(holders, namesAlong(value, path))
		if NamesCredential(names...) {
			found = append(found, leaf.AsString())
		} else if document := spelling.Document(leaf); !document.IsNull() {
			found = append(found, credentialsIn(document, nil)...)
		} else {
			for _, at := range shapedCredentials(leaf.AsString()) {
				found = append(found, leaf.AsString()[at.start:at.end])
			}
		}
	}
	return found
}

// HoldsCredential reports whether anything inside a value looks like a credential.
func HoldsCredential(value cty.Value) bool {
	for _, leaf := range compare.Leaves(value) {
		isPlainText := leaf.Type() == cty.String && spelling.Document(leaf).IsNull()
		if isPlainText && assignsCredential(assignment(), leaf.AsString()) {
			return true
		}
	}
	return len(credentialsIn(value, nil)) > 0
}

// SourceHoldsCredential reports whether a line of source spells a credential out.
func SourceHoldsCredential(line string) bool {
	isLiteral := func(at span) bool { return !strings.HasPrefix(line[at.start:], "${") }
	isAssigned := assignsCredential(literalAssignment(), line) || assignsCredential(assignmentInText(), line)
	return isAssigned || slices.ContainsFunc(shapedCredentials(line), isLiteral)
}

func assignsCredential(pattern *regexp.Regexp, text string) bool {
	return slices.ContainsFunc(pattern.FindAllStringSubmatch(text, -1), func(match []string) bool {
		// A colon also joins the parts of an ARN or of an action, as in secretsmanager:GetSecretValue.
		isQualifiedName := strings.HasPrefix(match[0], match[1]+":") && len(match[0]) == len(match[1])+2
		return !isQualifiedName && isCredentialName(match[1])
	})
}

// shapedCredentials returns where a text holds something with the shape of a credential.
func shapedCredentials(text string) []span {
	var found []span
	for _, match := range credentialShape().FindAllStringSubmatchIndex(text, -1) {
		if isURL := match[2] >= 0; isURL {
			match = match[2:]
		}
		found = append(found, span{match[0], match[1]})
	}
	return found
}

// AddCredentials adds the strings in a value that are credentials by name or by shape. holders are the
// names of what holds the value, such as its variable.
func (s *Secrets) AddCredentials(value cty.Value, holders ...string) {
	for _, credential := range credentialsIn(value, holders) {
		// It is only suspected, and its parts may be ordinary words.
		s.AddWhole(credential)
	}
}
