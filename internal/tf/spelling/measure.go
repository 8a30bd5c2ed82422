package spelling

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// maxMeasure is the length of the longest text that is taken for a quantity, a duration or a date.
const maxMeasure = 64

func lazily(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	plainNumber  = lazily(`^-?\d+(\.\d+)?$`)
	quantityText = lazily(`^(-?\d+(?:\.\d+)?) ?(?:([num])|([kKMGTPE])(i?)B?|B)?$`)
	durationPart = lazily(`^(\d+(?:\.\d+)?) ?([a-zµ]+) ?`)
	isoDuration  = lazily(`^P(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$`)
)

func decimal(text string) *big.Rat {
	number, _ := new(big.Rat).SetString(text)
	return number
}

func hasUnit(text string) bool {
	return quantityText().MatchString(text) && !plainNumber().MatchString(text)
}

// sameQuantity knows the SI and binary prefixes. Two plain numbers are never two spellings, since
// "1.10" and "007" may be names.
func sameQuantity(a, b string) bool {
	if max(len(a), len(b)) > maxMeasure || !hasUnit(a) && !hasUnit(b) {
		return false
	}
	ours, theirs := parseQuantity(a), parseQuantity(b)
	return ours != nil && theirs != nil && ours.Cmp(theirs) == 0
}

func parseQuantity(text string) *big.Rat {
	parts := quantityText().FindStringSubmatch(text)
	if parts == nil {
		return nil
	}
	number := decimal(parts[1])
	fraction := parts[2]
	multiple := strings.ToUpper(parts[3])
	step := big.NewRat(1000, 1)
	if parts[4] == "i" {
		step = big.NewRat(1024, 1)
	}
	if fraction != "" {
		for range strings.Index("mun", fraction) + 1 {
			number.Quo(number, step)
		}
	}
	if multiple != "" {
		for range strings.Index("KMGTPE", multiple) + 1 {
			number.Mul(number, step)
		}
	}
	return number
}

const day = 24 * time.Hour

// timeUnits lacks months and years, which have no one length.
var timeUnits = map[string]time.Duration{
	"ns": time.Nanosecond, "us": time.Microsecond, "µs": time.Microsecond, "ms": time.Millisecond,
	"s": time.Second, "sec": time.Second, "second": time.Second, "seconds": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute, "minutes": time.Minute,
	"h": time.Hour, "hour": time.Hour, "hours": time.Hour,
	"d": day, "day": day, "days": day, "w": 7 * day, "week": 7 * day, "weeks": 7 * day,
}

// sameDuration takes a plain number for seconds, or for the nanoseconds in which Go encodes a duration.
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
		return nanoseconds.Cmp(decimal(b)) == 0 || nanoseconds.Cmp(times(b, time.Second)) == 0
	}
	other := parseDuration(b)
	return other != nil && nanoseconds.Cmp(other) == 0
}

func times(number string, unit time.Duration) *big.Rat {
	return new(big.Rat).Mul(decimal(number), big.NewRat(int64(unit), 1))
}

// parseDuration returns nanoseconds, or nil. It reads "1h30m", "90 minutes" and "PT1H30M".
func parseDuration(text string) *big.Rat {
	sum := new(big.Rat)
	if parts := isoDuration().FindStringSubmatch(text); parts != nil && strings.ContainsAny(text, "0123456789") {
		for i, unit := range []time.Duration{7 * day, day, time.Hour, time.Minute, time.Second} {
			if parts[i+1] != "" {
				sum.Add(sum, times(parts[i+1], unit))
			}
		}
		return sum
	}
	for rest := text; rest != ""; {
		parts := durationPart().FindStringSubmatch(rest)
		if parts == nil || timeUnits[parts[2]] == 0 {
			return nil
		}
		sum.Add(sum, times(parts[1], timeUnits[parts[2]]))
		rest = rest[len(parts[0]):]
	}
	return sum
}

// dateLayouts holds no layout in which day and month can be confused. A time without a zone is UTC.
var dateLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00",
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05 -0700 MST", "2006-01-02 15:04:05 UTC",
	time.DateTime, "2006-01-02 15:04", time.DateOnly, time.RFC1123Z, "Mon, 02 Jan 2006 15:04:05 GMT",
}

// sameDate takes a plain number beside a date for seconds since 1970.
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
