package card

import (
	"errors"
	"fmt"
	"time"
)

// Failure says what to do about an error.
type Failure string

// The kinds of failure.
const (
	// Temporary: try again after a pause. The call may have taken effect all the
	// same, so a second send can leave two copies.
	Temporary Failure = "temporary"
	// RateLimited: nothing happened; try again after [Error.RetryAfter].
	RateLimited Failure = "rate_limited"
	// Moved: nothing happened; the chat's id is now [Error.MovedTo].
	Moved Failure = "moved"
	// Gone: the message to edit, or the topic or thread to post in, was deleted.
	Gone Failure = "gone"
	// Permanent: trying again will not help until the owner acts.
	Permanent Failure = "permanent"
)

// Error is a failed call to a chat service.
type Error struct {
	Failure    Failure
	Message    string // names the service, the cause and, where there is one, the fix
	RetryAfter time.Duration
	MovedTo    string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an error of the given kind. It wraps nothing, because the
// errors of chat libraries can hold a token.
func Errorf(failure Failure, format string, args ...any) *Error {
	return &Error{Failure: failure, Message: fmt.Sprintf(format, args...)}
}

// AsError returns the [*Error] in err, which must not be nil. Any other error
// counts as temporary.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return &Error{Failure: Temporary, Message: err.Error()}
}
