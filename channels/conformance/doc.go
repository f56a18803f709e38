// Package conformance has only tests. They run the real gate, hub and drivers against the strict
// fakes and the terminal, in simulated time and under each service's real rates.
package conformance
