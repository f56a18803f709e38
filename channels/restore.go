package channels

import (
	"errors"

	"sayso/approvals/kv"
)

// Restore takes the pairing codes out of a backup, since they may have been used. Cards go where
// they go at present.
func Restore(r kv.Restore) error {
	return errors.Join(codes.Clear(r), rooms.KeepPresent(r), moves.KeepPresent(r), seenEvents.KeepPresent(r), cursors.KeepPresent(r))
}
