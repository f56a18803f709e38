package approvals

import (
	"context"

	"sayso/approvals/kv"
)

// Agents names up to limit of the agents that are in the log. It reads one row for each.
func (g *Gate) Agents(ctx context.Context, limit int) ([]string, error) {
	return kv.Read(ctx, g.store, func(tx kv.Tx) (names []string, err error) {
		for rest := (kv.Range{Prefix: kv.Key("agent", ""), Limit: 1}); len(names) < limit; {
			keys, err := entryIndex.Keys(tx, rest)
			if err != nil || len(keys) == 0 {
				return names, err
			}
			name := kv.Parts(keys[0])[1]
			if name != Self {
				names = append(names, name)
			}
			_, rest.From = kv.Range{Prefix: kv.Key("agent", name, "")}.Bounds()
		}
		return names, nil
	})
}
