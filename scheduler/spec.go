package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/robfig/cron/v3"

	"sayso/approvals"
)

var shorthands = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

// field is one of the five of a crontab line.
type field struct {
	name      string
	low, high int
	words     []string // the names of low, low+1 and so on
}

var fields = [...]field{
	{name: "minute", high: 59},
	{name: "hour", high: 23},
	{name: "day of month", low: 1, high: 31},
	{name: "month", low: 1, high: 12, words: strings.Fields(
		"january february march april may june july august september october november december")},
	{name: "day of week", high: sunday, words: strings.Fields("sunday monday tuesday wednesday thursday friday saturday")},
}

const (
	sunday = 7
	// starred is the library's mark on a day field that must hold together with the other one.
	starred = 1 << 63
)

// parseSpec returns either a calendar schedule in UTC or an interval.
func parseSpec(text string) (*cron.SpecSchedule, time.Duration, error) {
	words := strings.Fields(strings.ToLower(text))
	switch {
	case len(words) == 0:
		return nil, 0, errors.New(`is missing; write it as in a crontab, such as "30 2 * * *", or "@every 15m"`)
	case strings.Contains(words[0], "tz="):
		return nil, 0, errors.New(`holds a time zone; put that in "zone"`)
	case words[0] == "@every":
		every, err := parseInterval(strings.Join(words[1:], ""))
		return nil, every, err
	case len(words) == 1 && shorthands[words[0]] != "":
		return parseSpec(shorthands[words[0]])
	case words[0][0] == '@':
		return nil, 0, fmt.Errorf("%q is not a time; use @hourly, @daily, @weekly, @monthly, @yearly, @every or five fields", text)
	case len(words) != len(fields):
		return nil, 0, fmt.Errorf(`%q has %d fields and needs five: minute, hour, day of month, month, day of week; for seconds use "@every 30s"`, text, len(words))
	}
	spec, err := parseFields(words)
	return spec, 0, err
}

func parseInterval(text string) (time.Duration, error) {
	var parsed approvals.Duration
	err := parsed.UnmarshalText([]byte(text))
	every := time.Duration(parsed)
	switch {
	case err != nil:
		return 0, err
	case every < MinInterval:
		return 0, fmt.Errorf("the interval %s is under the limit of 10 seconds", every)
	case every%time.Second != 0:
		return 0, fmt.Errorf("the interval %s is not a whole number of seconds", every)
	}
	return every, nil
}

func parseFields(words []string) (*cron.SpecSchedule, error) {
	var sets [len(fields)]uint64
	for i, f := range fields {
		var err error
		if sets[i], err = f.parse(words[i]); err != nil {
			return nil, fmt.Errorf("the %s field %q %w", f.name, words[i], err)
		}
	}
	spec := &cron.SpecSchedule{Second: 1, Minute: sets[0], Hour: sets[1], Dom: sets[2], Month: sets[3], Dow: sets[4], Location: time.UTC}
	// As in cron, a day matches if either day field does, unless one of them starts with a star.
	if words[2][0] == '*' || words[4][0] == '*' {
		spec.Dom |= starred
		if !hasDate(spec) {
			return nil, fmt.Errorf("the day of month field %q never occurs in the month %q", words[2], words[3])
		}
	}
	return spec, nil
}

func hasDate(spec *cron.SpecSchedule) bool {
	const leapYear = 2000
	for month := time.January; month <= time.December; month++ {
		days := time.Date(leapYear, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
		if spec.Month&(1<<month) != 0 && spec.Dom&(1<<(days+1)-1) != 0 {
			return true
		}
	}
	return false
}

// parse returns a field's values, a bit each. The library's own parser refuses Sunday as 7 and whole
// names, accepts empty lists and steps that cannot be kept, and names no field in its errors.
func (f field) parse(text string) (set uint64, err error) {
	for item := range strings.SplitSeq(text, ",") {
		from, to, step, err := f.item(item)
		if err != nil {
			return 0, err
		}
		for n := from; n <= to; n += step {
			set |= 1 << n
		}
	}
	if f.high == sunday {
		set = set&^(1<<sunday) | set>>sunday
	}
	return set, nil
}

func (f field) item(text string) (from, to, step int, err error) {
	span, by, stepped := strings.Cut(text, "/")
	first, last, ranged := strings.Cut(span, "-")
	if span != "*" && !isWord(first) || ranged && !isWord(last) || stepped && !isWord(by) {
		return 0, 0, 0, errors.New("is not a list of values, ranges and steps, such as 1,3-5 or */2")
	}
	from, to, step = f.low, f.high, 1
	if span != "*" {
		if from, err = f.value(first); err != nil {
			return 0, 0, 0, err
		}
		if !stepped {
			to = from
		}
	}
	if ranged {
		if to, err = f.value(last); err != nil {
			return 0, 0, 0, err
		}
		if f.high == sunday && to == 0 && from > 0 {
			to = sunday
		}
	}
	if from > to {
		return 0, 0, 0, fmt.Errorf("runs backwards; write %d-%d,%d-%d", from, f.high, f.low, to)
	}
	if stepped {
		size := f.high - f.low + 1
		if step, err = strconv.Atoi(by); err != nil || step < 1 || step > size {
			return 0, 0, 0, fmt.Errorf(`needs a step from 1 to %d; for other intervals use "@every 90m"`, size)
		}
	}
	return from, to, step, nil
}

func isWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func (f field) value(word string) (int, error) {
	i := slices.IndexFunc(f.words, func(name string) bool { return len(word) >= 3 && strings.HasPrefix(name, word) })
	if i >= 0 {
		return f.low + i, nil
	}
	n, err := strconv.Atoi(word)
	if err != nil || n < f.low || n > f.high {
		return 0, fmt.Errorf("takes values from %d to %d", f.low, f.high)
	}
	return n, nil
}
