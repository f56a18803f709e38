package approvals

import (
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// The languages that cards come in.
const (
	English = "en"
	Chinese = "zh"
)

// languageOf tells which language a person's prompt is in, or "" when it is too short to tell.
// Paths, commands and names are Latin in any prompt, so a modest share of Han characters decides.
func languageOf(prompt string) string {
	var han, kana, words int
	fenced := strings.Split(prompt, "`")
	for i := 0; i < len(fenced); i += 2 {
		inWord := false
		for _, r := range fenced[i] {
			isHan, isKana := unicode.Is(unicode.Han, r), unicode.In(r, unicode.Hiragana, unicode.Katakana)
			switch {
			case isHan:
				han++
			case isKana:
				kana++
			case unicode.IsLetter(r) && !inWord:
				words++
			}
			inWord = !isHan && !unicode.IsSpace(r) && (inWord || unicode.IsLetter(r))
		}
	}
	switch {
	case kana > 0:
		return English
	case han > 0 && han >= words:
		return Chinese
	case words > 1:
		return English
	}
	return ""
}

// clip cuts s to at most n bytes, between characters.
func clip(s string, n int) (clipped string, cut bool) {
	if len(s) <= n {
		return s, false
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + "…", true
}

// NewID makes an id of 16 characters that sorts by the time given.
func NewID(now time.Time) string {
	const randomBits = 22 // in the first eight bytes, below the milliseconds
	var raw [10]byte
	_, _ = rand.Read(raw[:]) // never fails
	binary.BigEndian.PutUint64(raw[:], uint64(now.UnixMilli())<<randomBits|binary.BigEndian.Uint64(raw[:])%(1<<randomBits))
	return strings.ToLower(base32.HexEncoding.EncodeToString(raw[:]))
}

// Duration is a time.Duration that is written as "5m", or as a number of seconds, or of days ("30d").
type Duration time.Duration

func (d Duration) String() string {
	s := time.Duration(d).String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	s := strings.ReplaceAll(string(text), " ", "")
	digits, inDays := strings.CutSuffix(s, "d")
	if n, err := strconv.ParseUint(digits, 10, 32); err == nil && !inDays {
		*d = Duration(time.Duration(n) * time.Second)
		return nil
	} else if err == nil && n < 100_000 {
		*d = Duration(time.Duration(n) * 24 * time.Hour)
		return nil
	}
	parsed, err := time.ParseDuration(s)
	if err != nil || parsed < 0 {
		return fmt.Errorf(`%.40q is not a length of time; write it as "90s", "5m", "2h" or "30d"`, text)
	}
	*d = Duration(parsed)
	return nil
}
