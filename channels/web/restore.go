package web

import "sayso/approvals/kv"

// Restore keeps a backup from bringing back a passphrase that has been replaced.
func Restore(r kv.Restore) error { return passphrases.KeepPresent(r) }
