package kv

import (
	"slices"
	"testing"
)

func TestPartsUndoesKey(t *testing.T) {
	want := []string{"agent", "a/b%", "%2F", "%25", "%252F/", ""}
	if got := Parts(Key(want...)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
