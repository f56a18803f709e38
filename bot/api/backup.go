package api

// Backup is the one call that does not answer in JSON: its reply is a database file. It needs the
// right to administer.
const Backup = "/v1/admin/backup"
