package inputs

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// maxEnumerated is the most strings that a regular expression may match and still be treated as a list of allowed
// values.
const maxEnumerated = 32

// sampleStringsMatchingRegex returns sample strings that a regular expression matches, and reports whether they are
// the only strings that it matches.
func sampleStringsMatchingRegex(pattern string) (texts []string, isExhaustive bool) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	compiled, compileErr := regexp.Compile(pattern)
	if err != nil || compileErr != nil {
		return nil, false
	}
	texts = enumerateRegexMatches(parsed)
	if texts != nil {
		texts = slices.DeleteFunc(texts, func(text string) bool { return !compiled.MatchString(text) })
		// A pattern without anchors also matches longer strings, so the list is complete only if adding a
		// character at either end breaks the match.
		return texts, !slices.ContainsFunc(texts, func(text string) bool {
			return compiled.MatchString(text+"\x00") || compiled.MatchString("\x00"+text)
		})
	}
	for _, repeats := range []int{6, 0, maxGuessedLength} {
		if text := sampleStringMatchingRegex(parsed, repeats); compiled.MatchString(text) && text != "" {
			texts = append(texts, text)
		}
	}
	return texts, false
}

// enumerateRegexMatches returns every string that a parsed regular expression matches, or nil if there are more
// than a few.
func enumerateRegexMatches(node *syntax.Regexp) []string {
	switch node.Op {
	case syntax.OpLiteral:
		return []string{string(node.Rune)}
	case syntax.OpEmptyMatch, syntax.OpBeginText, syntax.OpEndText, syntax.OpBeginLine, syntax.OpEndLine:
		return []string{""}
	case syntax.OpCapture:
		return enumerateRegexMatches(node.Sub[0])
	case syntax.OpQuest:
		return enumerateMatchesOfSubexpressions(syntax.OpAlternate, []*syntax.Regexp{{Op: syntax.OpEmptyMatch}, node.Sub[0]})
	case syntax.OpAlternate, syntax.OpConcat:
		return enumerateMatchesOfSubexpressions(node.Op, node.Sub)
	case syntax.OpCharClass:
		// few is the most characters that a character class may have and still be treated as a list of allowed values.
		// Small classes matter because the parser turns a|b into [ab]. A large class, such as [a-z],
		// describes a format.
		const few = 8
		var texts []string
		for i := 0; i < len(node.Rune); i += 2 {
			for char := node.Rune[i]; char <= node.Rune[i+1]; char++ {
				texts = append(texts, string(char))
				if len(texts) > few {
					return nil
				}
			}
		}
		return texts
	default:
		return nil
	}
}

func enumerateMatchesOfSubexpressions(op syntax.Op, parts []*syntax.Regexp) []string {
	texts := enumerateRegexMatches(parts[0])
	for _, part := range parts[1:] {
		more := enumerateRegexMatches(part)
		if texts == nil || more == nil {
			return nil
		}
		if op == syntax.OpAlternate {
			texts = append(texts, more...)
		} else {
			var joined []string
			for _, head := range texts {
				for _, tail := range more {
					joined = append(joined, head+tail)
				}
			}
			texts = joined
		}
		if len(texts) > maxEnumerated {
			return nil
		}
	}
	return texts
}

// sampleStringMatchingRegex returns a string that a parsed regular expression should match. The parameter repeats says
// how often to repeat a part such as a* or a{2,8}, as far as that part's own bounds allow.
func sampleStringMatchingRegex(node *syntax.Regexp, repeats int) string {
	const unbounded = 6
	least, most := node.Min, node.Max
	switch node.Op {
	case syntax.OpLiteral:
		return string(node.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		return string(pickLetterOrDigitFromCharacterClass(node.Rune))
	case syntax.OpCapture, syntax.OpAlternate:
		return sampleStringMatchingRegex(node.Sub[0], repeats)
	case syntax.OpConcat:
		var text strings.Builder
		for _, part := range node.Sub {
			text.WriteString(sampleStringMatchingRegex(part, repeats))
		}
		return text.String()
	case syntax.OpQuest:
		least, most = 0, 1
	case syntax.OpStar:
		least, most = 0, -1
	case syntax.OpPlus:
		least, most = 1, -1
	case syntax.OpRepeat:
	default:
		return ""
	}
	if most < 0 {
		most = max(least, unbounded)
	}
	part := sampleStringMatchingRegex(node.Sub[0], repeats)
	return strings.Repeat(part, min(max(repeats, least), most, maxGuessedLength/max(len(part), 1)))
}

// pickLetterOrDigitFromCharacterClass picks an ordinary character, such as a letter or a digit, from a character class.
// ranges holds the class as pairs of first and last characters.
func pickLetterOrDigitFromCharacterClass(ranges []rune) rune {
	for _, char := range "aA10-" {
		for i := 0; i < len(ranges); i += 2 {
			if ranges[i] <= char && char <= ranges[i+1] {
				return char
			}
		}
	}
	if len(ranges) == 0 {
		return 'a'
	}
	return ranges[0]
}
