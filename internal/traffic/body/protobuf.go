package body

import (
	"bytes"
	"slices"
)

// Version 3 of the kubernetes provider talks protobuf to the API. A protobuf message has numbers in place of field names,
// so it cannot be decoded without the API's own definitions. The provider's log also damages it: every byte that is not
// valid UTF-8 becomes U+FFFD, and a request loses its line feeds. What survives is the strings, each after a byte that
// gives its length, and that is all that this file reads.

const (
	// secondStringField is the protobuf tag of field 2, if that field holds a string or a message. In the entry of a map,
	// field 1 is the key and field 2 is the value.
	secondStringField = 0x12
	// firstStringField is the protobuf tag of field 1, if that field holds a string or a message. It is also a line feed.
	firstStringField = '\n'
	// lostByte stands for a byte that the log has replaced by U+FFFD.
	lostByte = 0xff
	// UnreadableText is the Text of a node whose value is in the message, but could not be read.
	UnreadableText = "\ufffd"
)

// IsKubernetesProtobuf reports whether a body is in the protobuf encoding of the Kubernetes API.
func IsKubernetesProtobuf(text []byte) bool { return bytes.HasPrefix(text, []byte("k8s\x00")) }

// fillFromProtobufStrings adds a leaf without a name for each string in a protobuf message. A string that is followed by
// field 2 may be the key of a map entry, so a further leaf is added that has the key as its name and the value as its text.
func (n *Node) fillFromProtobufStrings(message []byte) {
	rest := bytes.ReplaceAll(message, []byte(UnreadableText), []byte{lostByte})
	for len(rest) > 0 {
		text, after := cutProtobufString(rest)
		if text == "" {
			rest = rest[1:]
			continue
		}
		n.AddLeaf("", text)
		if len(after) > 1 && after[0] == secondStringField {
			n.AddLeaf(text, valueOfMapEntry(after[1:]))
		}
		rest = after
	}
}

// cutProtobufString returns the printable string that follows the length in the first byte, and the bytes after that string.
// It returns "" if the bytes do not start with such a string.
func cutProtobufString(rest []byte) (text string, after []byte) {
	lengths := []int{int(rest[0])}
	if rest[0] == ' ' {
		// The log of a request turns a line feed and the length 9, which is a tab, into one space.
		lengths = append(lengths, '\t')
	}
	for _, length := range lengths {
		if length > 0 && length < 0x80 && length < len(rest) && isPrintable(rest[1:1+length]) {
			return string(rest[1 : 1+length]), rest[1+length:]
		}
	}
	return "", rest
}

func isPrintable(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b < ' ' || b == lostByte })
}

// valueOfMapEntry returns the value of a map entry, given the bytes that start with the length of that value. The value is
// a string, or a message whose only field is a string, as a quantity such as "500m" is.
func valueOfMapEntry(rest []byte) string {
	length := int(rest[0])
	if text, _ := cutProtobufString(rest); len(text) == length {
		return text
	}
	if inner := bytes.TrimPrefix(rest[1:], []byte{firstStringField}); len(inner) > 0 {
		if text, _ := cutProtobufString(inner); text != "" && len(text) == length-2 {
			return text
		}
	}
	return UnreadableText
}
