// Package faults holds only tests. They run the real programs under load while things go wrong, and
// check that sayso keeps its promises throughout. By default they are brief; for a long run:
//
//	go test ./bot/faults -v -timeout 2h -kills 1000 -rounds 10 -seed 7
//
// The seed fixes which faults come and how long is waited between them. Where each one lands in the
// daemon's work is up to the machine.
package faults
