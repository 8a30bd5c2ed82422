package journal

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// This file keeps secrets out of the journal, which is the on-disk record of the remote objects that the probe command
// created. Sensitive attributes are stored as null.
//
// An object's id cannot be stored as null, because it is needed to find the object again. If the id contains a secret,
// that part is stored as a salted hash. The next run recovers the secret by hashing each string in the user's
// configuration and looking for a match.

// hashDelimiter is written before and after a hash that replaces a secret inside a string. It is the NUL character,
// which no object id contains.
const hashDelimiter = "\x00"

var (
	errOtherSchema = errors.New("its recorded state does not match the schema of this provider version")
	errLostSecret  = errors.New("finding it needs a sensitive value that the configuration no longer has")
)

func selectTextsContainingSecrets(secrets *redact.Secrets, texts []string) []string {
	texts = slices.DeleteFunc(
		slices.Compact(slices.Sorted(slices.Values(texts))),
		func(text string) bool { return !secrets.AnySecretOrFragmentAppearsIn(text) },
	)
	slices.SortStableFunc(texts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return texts
}

func (e *CreatedObject) encodeWithoutSecrets(schema *protocol.BlockSchema, object cty.Value) (json.RawMessage, error) {
	if object.IsNull() {
		return nil, nil
	}
	secrets := e.journal.secrets
	concealed, _ := cty.Transform(cty.UnknownAsNull(object), func(path cty.Path, value cty.Value) (cty.Value, error) {
		fields := schema.FieldsAlongPath(path)
		null := cty.NullVal(value.Type())
		switch {
		case value.IsNull() || len(fields) == 0:
		case fields[len(fields)-1].IsSecret():
			return null, nil
		case value.Type() == cty.String:
			if text, ok := e.replaceSecretsByHashes(value.AsString(), e.journal.restorable); ok {
				return cty.StringVal(text), nil
			}
			return null, nil
		case value.Type() == cty.Number && secrets.AnyWholeSecretAppearsIn(compare.PrimitiveAsString(value)):
			return null, nil
		case value.Type().IsMapType(), value.Type().IsObjectType() && fields[len(fields)-1].Nested == nil:
			for key := range value.Elements() {
				if secrets.AnyWholeSecretAppearsIn(key.AsString()) {
					return null, nil
				}
			}
		}
		return value, nil
	})
	return ctyjson.Marshal(concealed, schema.Type)
}

// replaceSecretsByHashes replaces each of knownSecrets in a text by a salted hash, from which the next run can recover
// the secret. isSafeToStore is false if the text also contains a secret that is not in knownSecrets.
func (e *CreatedObject) replaceSecretsByHashes(text string, knownSecrets []string) (replaced string, isSafeToStore bool) {
	i := slices.IndexFunc(knownSecrets, func(secret string) bool { return strings.Contains(text, secret) })
	if i < 0 {
		return text, !e.journal.secrets.AnySecretOrFragmentAppearsIn(text) && !strings.Contains(text, hashDelimiter)
	}
	parts := strings.Split(text, knownSecrets[i])
	for j, part := range parts {
		var ok bool
		if parts[j], ok = e.replaceSecretsByHashes(part, knownSecrets[i+1:]); !ok {
			return "", false
		}
	}
	return strings.Join(parts, hashDelimiter+e.saltedHash(knownSecrets[i])+hashDelimiter), true
}

func (e *CreatedObject) discardDataIfItContainsSecret(providerData []byte) []byte {
	if e.journal.secrets.AnySecretOrFragmentAppearsIn(string(providerData)) {
		return nil
	}
	return providerData
}

func (e *CreatedObject) decodeAndRestoreSecrets(schema *protocol.BlockSchema, encoded json.RawMessage) (cty.Value, error) {
	if encoded == nil {
		return compare.Absent, nil
	}
	object, err := ctyjson.Unmarshal(encoded, schema.Type)
	if err != nil {
		return compare.Absent, errOtherSchema
	}
	restored, err := cty.Transform(object, func(_ cty.Path, value cty.Value) (cty.Value, error) {
		if value.IsNull() || value.Type() != cty.String {
			return value, nil
		}
		parts := strings.Split(value.AsString(), hashDelimiter)
		for i := 1; i < len(parts); i += 2 {
			at := slices.IndexFunc(e.journal.restorable, func(text string) bool { return e.saltedHash(text) == parts[i] })
			if at < 0 {
				return cty.NilVal, errLostSecret
			}
			parts[i] = e.journal.restorable[at]
		}
		return cty.StringVal(strings.Join(parts, "")), nil
	})
	if err != nil {
		return compare.Absent, err
	}
	return restored, nil
}
