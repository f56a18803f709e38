package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sayso/approvals"
	"sayso/bot/client/remote"
	"sayso/bot/paths"
	"sayso/channels/card"
)

func loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login URL",
		Short: "Point this machine's agents at a team's sayso server",
		Long: `Asks for a token that "sayso tokens add" made on the server, or reads it from standard input or a
file, and tries it. From then on the hooks, "run", "ask" and "mcp" ask that server.`,
		Example: "  sayso login https://sayso.example.com\n  sayso login https://10.0.0.5:8443 --ca team-ca.pem --token-file token.txt",
		Args:    takes(1, 1),
	}
	tokenFile := cmd.Flags().String("token-file", "", "read the token from this file")
	caFile := cmd.Flags().String("ca", "", "trust the certificates in this PEM file, and no others")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		p, err := paths.Find()
		if err != nil {
			return err
		}
		var login remote.Login
		if login.URL, err = remote.ParseURL(args[0]); err != nil {
			return err
		}
		if *caFile != "" {
			if login.CA, err = readTypedFile(*caFile); err != nil {
				return fmt.Errorf("--ca: %w", err)
			}
		}
		if login.Token, err = readToken(cmd.Context(), *tokenFile); err != nil {
			return err
		}
		standing, err := login.Check(cmd.Context())
		if err == nil {
			err = login.Save(p, standing)
		}
		if err == nil {
			fmt.Printf("Logged in to %s as %s. `sayso install AGENT` puts an agent behind it.\n", login.URL, card.VisibleLine(standing.Agent))
		}
		return err
	}
	return cmd
}

func readToken(ctx context.Context, file string) (token string, err error) {
	switch {
	case file != "":
		token, err = readTypedFile(file)
	case isTerminal(os.Stdin):
		token, err = readHidden(ctx, "Token: ")
	default:
		token, err = readTyped(os.Stdin)
	}
	token = strings.Trim(token, "\"' \t\r\n")
	odd := func(r rune) bool { return r <= ' ' || r > '~' }
	if err == nil && (token == "" || strings.ContainsFunc(token, odd)) {
		err = fmt.Errorf("that is not a token; give the one word starting with %s that `sayso tokens add` printed on the server", approvals.TokenPrefix)
	}
	return token, err
}

func readTypedFile(name string) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := readTyped(f)
	if err == nil && text == "" {
		err = fmt.Errorf("%s is empty", name)
	}
	return text, err
}

// readTyped reads a short text, whichever editor or shell saved it.
func readTyped(r io.Reader) (string, error) {
	const most = 1 << 20
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), most))
	return string(text), err
}

func logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "logout",
		Short:   "Point this machine's agents back at its own daemon",
		Long:    `Forgets the server and the token. The token stays good until "sayso tokens revoke" ends it on the server.`,
		Example: "  sayso logout",
		Args:    takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			p, err := paths.Find()
			if err == nil {
				err = remote.Logout(p)
			}
			if err == nil {
				fmt.Println("Logged out. Agents here now ask this machine's own daemon.")
			}
			return err
		},
	}
}

// loginStatus is what a logged-in machine can know of its server.
type loginStatus struct {
	Server   string             `json:"server"`
	Agent    string             `json:"agent"`
	Controls approvals.Controls `json:"controls"`
}

// checkLogin returns remote.ErrLoggedOut on a machine that uses its own daemon.
func checkLogin(ctx context.Context) (loginStatus, error) {
	p, err := paths.Find()
	if err != nil {
		return loginStatus{}, err
	}
	login, err := remote.Load(p)
	if err != nil {
		return loginStatus{}, err
	}
	standing, err := login.Check(ctx)
	return loginStatus{login.URL, standing.Agent, standing.Controls}, err
}

func (s loginStatus) print(w io.Writer, asJSON bool) error {
	if asJSON {
		return printJSON(w, s)
	}
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "server\t%s answers\n", s.Server)
	fmt.Fprintf(out, "agent\t%s\n", card.VisibleLine(s.Agent))
	fmt.Fprintf(out, "mode\t%s\n", card.VisibleLine(describeModes(s.Controls.Modes)))
	for _, stop := range s.Controls.Stops {
		fmt.Fprintf(out, "stopped\t%s\n", card.VisibleLine(stop.String()))
	}
	fmt.Fprintln(out, "protection\tan unconfined agent under this user is stopped from mistakes, not from a determined attack; `sayso sandbox` closes that")
	return out.Flush()
}

// diagnoseLogin is nil on a machine that uses its own daemon.
func diagnoseLogin(ctx context.Context) []diagnosis {
	s, err := checkLogin(ctx)
	switch {
	case errors.Is(err, remote.ErrLoggedOut):
		return nil
	case err != nil:
		return []diagnosis{{faulty, "server", err.Error()}}
	}
	return []diagnosis{{healthy, "server", fmt.Sprintf("%s, as %s, mode %s", s.Server, s.Agent, describeModes(s.Controls.Modes))}}
}
