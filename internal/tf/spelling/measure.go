package spelling

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// maxMeasure is the length of the longest string that is parsed as a quantity, a duration or a date.
const maxMeasure = 64

func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	plainNumber  = lazyRegexp(`^-?\d+(\.\d+)?$`)
	quantityText = lazyRegexp(`^(-?\d+(?:\.\d+)?) ?(?:([num])|([kKMGTPE])(i?)B?|B)?$`)
	durationPart = lazyRegexp(`^(\d+(?:\.\d+)?) ?([a-zµ]+) ?`)
	isoDuration  = lazyRegexp(`^P(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$`)
)

func parseDecimal(text string) *big.Rat {
	number, _ := new(big.Rat).SetString(text)
	return number
}

func isNumberWithUnitSuffix(text string) bool {
	return quantityText().MatchString(text) && !plainNumber().MatchString(text)
}

// sameQuantity reports whether two texts are the same amount with different SI or binary prefixes, such as
// "1024Mi" and "1Gi". At least one must have a unit, since plain numbers such as "1.10" and "007" may be versions
// or names.
func sameQuantity(a, b string) bool {
	if max(len(a), len(b)) > maxMeasure {
		return false
	}
	ours, theirs := parseQuantity(a), parseQuantity(b)
	eitherHasUnit := isNumberWithUnitSuffix(a) || isNumberWithUnitSuffix(b)
	return eitherHasUnit && ours != nil && theirs != nil && ours.Cmp(theirs) == 0
}

func parseQuantity(text string) *big.Rat {
	parts := quantityText().FindStringSubmatch(text)
	if parts == nil {
		return nil
	}
	number := parseDecimal(parts[1])
	fraction := parts[2]
	multiple := strings.ToUpper(parts[3])
	step := big.NewRat(1000, 1)
	if parts[4] == "i" {
		step = big.NewRat(1024, 1)
	}
	// Scale the number by its unit prefix. The two loops use the prefix letter's index in a string as the number of
	// repetitions. For example, "u" (micro) has index 2 in " mun", so the number is divided by 1000 twice. "G" has
	// index 3 in " KMGTPE", so the number is multiplied three times by 1000, or by 1024 for "Gi". An empty prefix has
	// index 0, and changes nothing.
	for range strings.Index(" mun", fraction) {
		number.Quo(number, step)
	}
	for range strings.Index(" KMGTPE", multiple) {
		number.Mul(number, step)
	}
	return number
}

const day = 24 * time.Hour

// timeUnits maps the names of time units to their length. Months and years are left out, because their length varies.
var timeUnits = map[string]time.Duration{
	"ns": time.Nanosecond, "us": time.Microsecond, "µs": time.Microsecond, "ms": time.Millisecond,
	"s": time.Second, "sec": time.Second, "second": time.Second, "seconds": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute, "minutes": time.Minute,
	"h": time.Hour, "hour": time.Hour, "hours": time.Hour,
	"d": day, "day": day, "days": day, "w": 7 * day, "week": 7 * day, "weeks": 7 * day,
}

// sameDuration reports whether two texts are the same length of time, such as "1h" and "60m". A number without a unit
// is tried both as seconds and as nanoseconds, which is the unit of Go's time.Duration.
func sameDuration(a, b string) bool {
	if max(len(a), len(b)) > maxMeasure {
		return false
	}
	if plainNumber().MatchString(a) {
		a, b = b, a
	}
	nanoseconds := parseDuration(a)
	if nanoseconds == nil {
		return false
	}
	if plainNumber().MatchString(b) {
		return nanoseconds.Cmp(parseDecimal(b)) == 0 || nanoseconds.Cmp(toNanoseconds(b, time.Second)) == 0
	}
	other := parseDuration(b)
	return other != nil && nanoseconds.Cmp(other) == 0
}

func toNanoseconds(number string, unit time.Duration) *big.Rat {
	return new(big.Rat).Mul(parseDecimal(number), big.NewRat(int64(unit), 1))
}

// parseDuration parses texts such as "1h30m", "90 minutes" and "PT1H30M" into nanoseconds. It returns nil for any
// other text.
func parseDuration(text string) *big.Rat {
	sum := new(big.Rat)
	if parts := isoDuration().FindStringSubmatch(text); parts != nil && strings.ContainsAny(text, "0123456789") {
		for i, unit := range []time.Duration{7 * day, day, time.Hour, time.Minute, time.Second} {
			if parts[i+1] != "" {
				sum.Add(sum, toNanoseconds(parts[i+1], unit))
			}
		}
		return sum
	}
	for rest := text; rest != ""; {
		parts := durationPart().FindStringSubmatch(rest)
		if parts == nil || timeUnits[parts[2]] == 0 {
			return nil
		}
		sum.Add(sum, toNanoseconds(parts[1], timeUnits[parts[2]]))
		rest = rest[len(parts[0]):]
	}
	return sum
}

// dateLayouts are the date formats that are recognised. Formats in which day and month can be confused are left
// out. A time without a zone is UTC.
var dateLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00",
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05 -0700 MST", "2006-01-02 15:04:05 UTC",
	time.DateTime, "2006-01-02 15:04", time.DateOnly, time.RFC1123Z, "Mon, 02 Jan 2006 15:04:05 GMT",
}

// sameDate reports whether two texts are the same moment in time. If one is a plain number, it is read as seconds
// since 1970.
func sameDate(a, b string) bool {
	if plainNumber().MatchString(a) {
		a, b = b, a
	}
	ours, isDate := parseDate(a)
	if !isDate {
		return false
	}
	if seconds, err := strconv.ParseInt(b, 10, 64); err == nil {
		return seconds != 0 && ours.Equal(time.Unix(seconds, 0))
	}
	theirs, isDate := parseDate(b)
	return isDate && ours.Equal(theirs)
}

func parseDate(text string) (time.Time, bool) {
	if len(text) < len(time.DateOnly) || len(text) > maxMeasure {
		return time.Time{}, false
	}
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, text); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}
