package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Scrub masks every known secret in a text. It cannot find one that was altered beyond the usual
// encodings.
func (s *Secrets) Scrub(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var out strings.Builder
	// Secrets can overlap, so every position is tried, and each run of them gets one mask.
	maskedUntil := 0
	for i := range len(text) {
		end := s.secretEnd(text, i)
		if i >= maskedUntil && end > i {
			out.WriteString(Mask)
		} else if i >= maskedUntil {
			out.WriteByte(text[i])
		}
		maskedUntil = max(maskedUntil, end)
	}
	return out.String()
}

// Holds reports whether a text holds a known secret.
func (s *Secrets) Holds(text string) bool { return s.Scrub(text) != text }

// secretEnd returns the end of the longest secret that starts at a position, or that position.
func (s *Secrets) secretEnd(text string, start int) int {
	rest, longest := text[start:], 0
	if len(rest) >= minAnywhere {
		for _, length := range s.lengths[rest[:minAnywhere]] {
			if length > longest && length <= len(rest) && s.known[rest[:length]] {
				longest = length
			}
		}
	}
	if longest == 0 && !inWord(utf8.DecodeLastRuneInString(text[:start])) {
		for length := minSecret; length < minAnywhere && length <= len(rest); length++ {
			if s.known[rest[:length]] && !inWord(utf8.DecodeRuneInString(rest[length:])) {
				longest = length
			}
		}
	}
	return start + longest
}

func inWord(r rune, size int) bool { return size > 0 && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
