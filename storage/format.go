package storage

import (
	"fmt"

	"sayso/approvals/kv"
)

// Format is the version of what is stored. A change that older rows do not fit raises it, and
// comes with a migration.
const Format = 1

const (
	meta      = kv.Table[int]("meta")
	formatKey = "format"
)

func stampFormat(tx kv.Tx) error { return meta.Put(tx, formatKey, Format) }

func checkFormat(tx kv.Tx) error {
	format, found, err := meta.Get(tx, formatKey)
	switch {
	case err != nil:
		return err
	case !found:
		return fmt.Errorf("%w (it has no format version)", ErrDamaged)
	case format != Format:
		return fmt.Errorf("it has format %d, and this sayso knows format %d; upgrade sayso", format, Format)
	}
	return nil
}
