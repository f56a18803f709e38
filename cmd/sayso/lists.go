package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"sayso/approvals"
	"sayso/bot/api"
)

// listAll fetches every page of a list.
func listAll[T any](ctx context.Context, call api.Call[approvals.Page, []T], id func(T) string) ([]T, error) {
	var all []T
	for page := (approvals.Page{Limit: api.MaxPage}); ; page.After = id(all[len(all)-1]) {
		items, err := admin(ctx, call, page)
		if all = append(all, items...); err != nil || len(items) < page.Limit {
			return all, err
		}
	}
}

// lists makes cmd print a list: its first page for people, and all of it for scripts or with --all.
func lists[T any](cmd *cobra.Command, call api.Call[approvals.Page, []T], id func(T) string, t table[T]) {
	asJSON := jsonFlag(cmd)
	all := cmd.Flags().Bool("all", false, fmt.Sprintf("show more than the first %d", tableRows))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *asJSON || *all {
			items, err := listAll(cmd.Context(), call, id)
			if err != nil {
				return err
			}
			return t.print(os.Stdout, items, *asJSON)
		}
		items, err := admin(cmd.Context(), call, approvals.Page{Limit: tableRows + 1})
		if err != nil {
			return err
		}
		if len(items) > tableRows {
			items = items[:tableRows]
			defer fmt.Fprintf(os.Stderr, "There are more; `%s --all` shows them.\n", cmd.CommandPath())
		}
		return t.print(os.Stdout, items, false)
	}
}

func pendingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "pending",
		Short:   "List the requests that wait for an answer",
		Example: "  sayso pending\n  sayso pending --json | jq -r .text",
		Args:    takes(0, 0),
	}
	lists(cmd, api.Pending, func(r approvals.Request) string { return r.ID }, table[approvals.Request]{
		header: []string{"ID", "AGENT", "LEFT", "RULES", "ACTION"},
		empty:  "Nothing is waiting.",
		row: func(r approvals.Request) []string {
			left := approvals.Duration(max(time.Until(r.Deadline), 0).Round(time.Second))
			return []string{r.ID, r.Agent, left.String(), strings.Join(r.Rules, ","), r.Text}
		},
	})
	return cmd
}

func grantsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "grants",
		Short:   "List what has been allowed for good, or for a task or session",
		Example: "  sayso grants\n  sayso grants withdraw d8k2v0a7m1q4c9rs",
		Args:    takes(0, 0),
	}
	lists(cmd, api.Grants, func(g approvals.Grant) string { return g.ID }, table[approvals.Grant]{
		header: []string{"ID", "KIND", "AGENT", "USES", "BY", "COVERS"},
		empty:  "There are no grants.",
		row: func(g approvals.Grant) []string {
			return []string{g.ID, string(g.Kind), g.Agent, strconv.Itoa(g.Uses), g.By.String(), g.Covers.String()}
		},
	})
	cmd.AddCommand(&cobra.Command{
		Use:     "withdraw ID",
		Short:   "End a grant at once",
		Example: "  sayso grants withdraw d8k2v0a7m1q4c9rs",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := admin(cmd.Context(), api.WithdrawGrant, api.Ref{ID: args[0]}); err != nil {
				return err
			}
			fmt.Println("Withdrawn. sayso will ask again.")
			return nil
		},
	})
	return cmd
}
