package addrs

import "strings"

// WithoutIndexesAndKeys drops every index and key from an address or a path: `a["x"].b[0]` gives `a.b`.
func WithoutIndexesAndKeys(text string) string {
	var out strings.Builder
	inKey, inQuotes := false, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case inQuotes && c == '\\':
			i++
		case inKey && c == '"':
			inQuotes = !inQuotes
		case inQuotes:
		case c == '[' || c == ']':
			inKey = c == '['
		case !inKey:
			out.WriteByte(c)
		}
	}
	return out.String()
}

// ResourceType returns the type in a resource's address.
func ResourceType(address string) string { return Parse(address).Ref.Resource.Type }
