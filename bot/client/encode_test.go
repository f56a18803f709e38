package client

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"sayso/approvals"
	"sayso/approvals/action"
	"sayso/bot/api"
)

func wantSameJSON(t rapid.TB, v any) {
	t.Helper()
	var got, want any
	ours, err := appendJSON(nil, reflect.ValueOf(v))
	if err == nil {
		err = json.Unmarshal(ours, &got)
	}
	theirs, _ := json.Marshal(v)
	if err != nil || json.Unmarshal(theirs, &want) != nil {
		t.Fatalf("%s: %v", ours, err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
}

func TestRequestsAreEncodedAsEncodingJSONWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wantSameJSON(t, rapid.Make[action.Change]().Draw(t, "change"))
		wantSameJSON(t, approvals.Event{Text: string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))})
	})
	wantSameJSON(t, rapid.Make[approvals.Submission]().Example(1))
	wantSameJSON(t, rapid.Make[approvals.Submission]().Example(2))
	wantSameJSON(t, rapid.Make[approvals.Event]().Example(3))
	wantSameJSON(t, api.None{})
	wantSameJSON(t, api.LogQuery{Follow: true})
	wantSameJSON(t, api.Backlog{Entries: []approvals.Entry{{Time: time.Unix(1, 0)}}})
}
