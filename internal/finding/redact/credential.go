package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// Many credentials are never marked as sensitive. This file recognises them by their names, such as db_password, and by
// the format of their values, such as a PEM private key.

// credentialWords are the words that mark a name, such as db_password, as the name of a credential.
var credentialWords = strings.Fields(`
	apikey authorization cookie credential creds dsn hmac jwt kubeconfig pass passcode passphrase passwd password
	pin psk pw pwd sas secret signature token webhook`)

// credentialPhrases are the pairs of words that mark a name, such as connection_string, as the name of a credential.
var credentialPhrases = []string{"connection string", "conn str", "http auth", "basic auth", "user data"}

// publicKeyKinds are the words which show that a name ending in "key" is not a credential, such as
// "partition" in partition_key.
var publicKeyKinds = strings.Fields(`
	cache foreign hash host kms label lookup object partition project public range row s3 sort state tag topology`)

// descriptions are the words, such as "ttl" and "name", that mark an argument as holding information about a
// credential. An argument such as token_ttl or secret_name does not hold the credential itself.
var descriptions = strings.Fields(`
	accessor algorithm alias arn bits cidr count day description dir duration enabled endpoint expiration expiry file
	format id identifier interval length lifetime limit max method min mode name namespace num path per period policy
	prefix ref required role rotation scope second selector size source spec suffix timeout ttl type usage use validity version`)

// switchVerbs are the first words of names such as use_token, which hold a boolean and no credential.
var switchVerbs = strings.Fields("allow automount create disable enable generate has is manage require rotate skip use")

var (
	nameWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`) })
	// credentialShape matches text that looks like a credential: a password in a URL, a private key, a token with
	// a well-known prefix, the value of an Authorization header, or an option such as --password. Its only group
	// captures the password in a URL.
	credentialShape = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://[^/\s:@"]*:([^/\s"]+)@|(?s:-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|$))|` +
			`\b(?:gh[opsur]_|github_pat_|glpat-|xox[abprs]-|hv[sb]\.|[sr]k_live_)[\w.-]{16,}|\beyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}|` +
			`\bhooks\.slack\.com/services/[\w/]+|\b(?:Bearer|Basic) +[\w.~+/-]{16,}=*|--(?:password|token|secret|api-key) +[^\s"$-][^\s"]*`)
	})
	// assignment matches a name with a value in a text, as in `Password=abc;` or `"token": "abc"`.
	assignment = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`([\w.-]+)\\?["']?[ \t]*[=:][ \t]*\\?["']?[^\s"'\\,;{\[]`)
	})
	// literalAssignment matches a name with a quoted value in a line of source, as in `password = "abc"`.
	literalAssignment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\w.-]+)\\?"?[ \t]*[=:][ \t]*\\?"[^"$\\]`) })
	// assignmentInText matches a name with an unquoted value, as in `PASSWORD=abc`, inside a string or a heredoc.
	// It does not match an argument of HCL, which has a space before its equals sign.
	assignmentInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\w.-]+)(?:=|:[ \t]*)'?[^\s"'\\,;{\[$]`) })
)

// splitNameIntoWords splits a name in snake, kebab or camel case into lower-case words. Words that relate to
// credentials are made singular, so "apiTokens" gives "api" and "token".
func splitNameIntoWords(name string) []string {
	words := nameWord().FindAllString(name, -1)
	for i, word := range words {
		word = strings.TrimRight(strings.ToLower(word), "0123456789")
		if singular := strings.TrimSuffix(word, "s"); isCredentialRelatedWord(singular) {
			word = singular
		} else if strings.HasSuffix(word, "ies") {
			word = phrase.Singular(word)
		}
		words[i] = word
	}
	return words
}

func isCredentialRelatedWord(word string) bool {
	return word == "key" || slices.Contains(credentialWords, word) || slices.Contains(descriptions, word)
}

func isCredentialMetadataWord(word string) bool { return slices.Contains(descriptions, word) }

// isCredentialName reports whether a name, such as api_key or PGPASSWORD, suggests that its value is a credential.
func isCredentialName(name string) bool {
	words := splitNameIntoWords(name)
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
			return true // In Vault and Nomad, a secret_id is itself a credential.
		case isCredentialMetadataWord(word):
			return false
		case word == "key":
			// A name ending in "key" is a credential only if another word comes first, as in api_key, and that word
			// is not a known harmless one, as in partition_key. A bare "key" usually names a tag, a map key or an
			// S3 object.
			return previous != "" && !slices.Contains(publicKeyKinds, previous) && previous != "s"
		case slices.Contains(credentialWords, word), slices.Contains(credentialPhrases, previous+" "+word):
			return true
		case strings.HasSuffix(word, "password"), strings.HasSuffix(word, "secret"), strings.HasSuffix(word, "token"):
			// A name without separators, such as PGPASSWORD, is a credential too if it ends in a word like "password".
			return true
		}
	}
	return false
}

// NamesSuggestCredential reports whether a value is a credential, going by its own name and the names of the blocks and
// maps around it. The names run from the outermost to the value's own.
func NamesSuggestCredential(names ...string) bool {
	if len(names) == 0 {
		return false
	}
	own := names[len(names)-1]
	if isCredentialName(own) {
		return true
	}
	// Inside a block or map that is named like a credential, every value counts as a credential too. The exception is a
	// value whose own name says that it is only metadata, such as secret.name.
	return !NameDescribesCredential(own) && slices.ContainsFunc(names, isCredentialName)
}

// NameDescribesCredential reports whether a name ends in a word that describes a credential or says where it is kept, as
// token_ttl and secret_name do.
func NameDescribesCredential(name string) bool {
	words := splitNameIntoWords(name)
	return len(words) > 0 && isCredentialMetadataWord(words[len(words)-1]) && !isCredentialName(name)
}

// attributeNamesAndKeysAlongPath returns the attribute names and map keys along a path into a value. If the path leads
// to the "value" attribute of an object such as {name="DB_PASSWORD", value="..."}, the result also includes
// DB_PASSWORD.
func attributeNamesAndKeysAlongPath(whole cty.Value, path cty.Path) []string {
	var names []string
	for i, step := range path {
		key := compare.StepKey(step)
		if key.Type() != cty.String || !compare.IsKnownNonNull(key) {
			continue
		}
		names = append(names, key.AsString())
		if !strings.EqualFold(key.AsString(), "value") {
			continue
		}
		for _, sibling := range []string{"name", "key", "Name", "Key"} {
			name := compare.ValueAtPath(whole, compare.AppendPathStep(path[:i], cty.GetAttrStep{Name: sibling}))
			if name.Type() == cty.String && compare.IsKnownNonNull(name) {
				names = append(names, name.AsString())
			}
		}
	}
	return names
}

// PathNamesSuggestCredential reports whether the value at a path in an object is a credential, going by the names on
// that path.
func PathNamesSuggestCredential(object cty.Value, path cty.Path) bool {
	return NamesSuggestCredential(attributeNamesAndKeysAlongPath(object, path)...)
}

// findCredentialsInValue returns the strings in a value whose name or format suggests a credential. It also looks
// inside strings that hold JSON or YAML. enclosingNames are the names under which the whole value is stored, such as
// the name of its variable.
func findCredentialsInValue(value cty.Value, enclosingNames []string) (found []string) {
	for path, leaf := range compare.PrimitiveLeaves(value) {
		if leaf.Type() != cty.String || leaf.AsString() == "" {
			continue
		}
		names := slices.Concat(enclosingNames, attributeNamesAndKeysAlongPath(value, path))
		if NamesSuggestCredential(names...) {
			found = append(found, leaf.AsString())
		} else if document := spelling.ParseJSONOrYAMLString(leaf); !document.IsNull() {
			found = append(found, findCredentialsInValue(document, nil)...)
		} else {
			for _, at := range findRangesLookingLikeCredentials(leaf.AsString()) {
				found = append(found, leaf.AsString()[at.start:at.end])
			}
		}
	}
	return found
}

// HoldsCredential reports whether anything inside a value looks like a credential.
func HoldsCredential(value cty.Value) bool {
	for _, leaf := range compare.PrimitiveLeaves(value) {
		isPlainText := leaf.Type() == cty.String && spelling.ParseJSONOrYAMLString(leaf).IsNull()
		if isPlainText && containsCredentialAssignment(assignment(), leaf.AsString()) {
			return true
		}
	}
	return len(findCredentialsInValue(value, nil)) > 0
}

// SourceLineContainsCredential reports whether a line of source has a credential written in it as a literal.
func SourceLineContainsCredential(line string) bool {
	isLiteral := func(at byteRange) bool { return !strings.HasPrefix(line[at.start:], "${") }
	isAssigned := containsCredentialAssignment(literalAssignment(), line) || containsCredentialAssignment(assignmentInText(), line)
	return isAssigned || slices.ContainsFunc(findRangesLookingLikeCredentials(line), isLiteral)
}

func containsCredentialAssignment(assignmentPattern *regexp.Regexp, text string) bool {
	return slices.ContainsFunc(assignmentPattern.FindAllStringSubmatch(text, -1), func(match []string) bool {
		// A colon without a space after it does not count as an assignment. Such a colon also joins the parts of an ARN
		// or an IAM action, as in secretsmanager:GetSecretValue.
		isQualifiedName := strings.HasPrefix(match[0], match[1]+":") && len(match[0]) == len(match[1])+2
		return !isQualifiedName && isCredentialName(match[1])
	})
}

// findRangesLookingLikeCredentials returns the byte ranges of a text that look like credentials, such as tokens
// and private keys.
func findRangesLookingLikeCredentials(text string) []byteRange {
	var found []byteRange
	for _, match := range credentialShape().FindAllStringSubmatchIndex(text, -1) {
		if isURL := match[2] >= 0; isURL {
			match = match[2:]
		}
		found = append(found, byteRange{match[0], match[1]})
	}
	return found
}

// switchWords lists the words that switch a feature, as in http_tokens = "required". Such a word is no credential whatever
// its name suggests, and masking it everywhere would garble ordinary sentences.
var switchWords = []string{"required", "optional", "enabled", "disabled", "default", "true", "false", "none"}

// AddCredentialsFoundInValue marks as secret the strings in a value whose name or format suggests a credential.
// enclosingNames are the names under which the whole value is stored, such as the name of its variable.
func (s *Secrets) AddCredentialsFoundInValue(value cty.Value, enclosingNames ...string) {
	for _, credential := range findCredentialsInValue(value, enclosingNames) {
		if slices.Contains(switchWords, strings.ToLower(credential)) {
			continue
		}
		// Mask the suspected credential only where the whole string appears. Masking its substrings as well could hide
		// ordinary words.
		s.AddSecretWithoutMaskingSubstrings(credential)
	}
}
