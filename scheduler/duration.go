package scheduler

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration is a length of time that is written as text, such as "90s", "1h30m" or "2d".
// It is a struct so that a bare number is an error and not a count of nanoseconds.
type Duration struct{ time.Duration }

// MarshalText leaves out the units that are zero.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what time.ParseDuration does, and whole days.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = parseDuration(string(text))
	return err
}

func (d Duration) String() string {
	text := d.Duration.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

func parseDuration(text string) (time.Duration, error) {
	bad := fmt.Errorf(`%q is not a length of time; write it as in "90s", "1h30m" or "2d"`, text)
	var total time.Duration
	rest := strings.TrimSpace(text)
	if count, after, found := strings.Cut(rest, "d"); found {
		days, err := strconv.ParseUint(count, 10, 15)
		if err != nil {
			return 0, bad
		}
		total, rest = time.Duration(days)*24*time.Hour, after
		if rest == "" {
			return total, nil
		}
	}
	d, err := time.ParseDuration(rest)
	if err != nil || d < 0 || total+d < 0 {
		return 0, bad
	}
	return total + d, nil
}
