package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"sayso/bot/api"
	"sayso/bot/bottest"
	"sayso/bot/client"
	"sayso/bot/paths"
	"sayso/channels/card"
	"sayso/channels/chattest"
	"sayso/channels/chattest/fakes"
)

// newUser has an empty home, no SAYSO_HOME, and neither an agent nor a service manager on PATH.
// Every setup here gets --no-keyring, so that the developer's own is left alone.
func newUser(t *testing.T) *bottest.Box {
	box := bottest.New(t)
	box.Env = []string{"HOME=" + box.Home, "PATH=" + bottest.Bin(t)}
	box.Paths = paths.Paths{Config: filepath.Join(box.Home, ".config/sayso"), State: filepath.Join(box.Home, ".local/state/sayso")}
	t.Cleanup(func() {
		if pid := daemonPID(box); pid != 0 {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	return box
}

// daemonPID is 0 if no daemon answers in the box.
func daemonPID(box *bottest.Box) int {
	status, _ := client.Call(context.Background(), client.Socket(box.Paths.AdminSocket()), api.GetStatus, api.None{})
	return status.PID
}

func apiURLOf(t *testing.T, chat chattest.Service) string {
	var settings map[string]struct {
		URL string `toml:"api_url"`
	}
	if err := toml.Unmarshal([]byte(chat.Config(card.Place{})), &settings); err != nil {
		t.Fatal(err)
	}
	return settings[chat.Name()].URL
}

func tokensIn(chat chattest.Service) (tokens []string) {
	for _, variable := range chat.Env() {
		_, token, _ := strings.Cut(variable, "=")
		tokens = append(tokens, token)
	}
	return tokens
}

func pasteTokens(screen *bottest.Terminal, tokens []string) {
	for _, token := range tokens {
		screen.AnswerHidden("it is not shown): ", token)
	}
}

func TestNewUserGetsFromSetupToAnApprovedAction(t *testing.T) {
	fakes.Each(t, chattest.Options{}, func(t *testing.T, chat chattest.Service) {
		box, ann, tokens := newUser(t), chat.Person("ann"), tokensIn(chat)
		box.Write(filepath.Join(box.Home, ".claude", "settings.json"), "{}")
		box.Write(filepath.Join(box.Home, ".gemini", "settings.json"), "{}")
		box.Env = append(box.Env, "NO_COLOR=1")
		place := chat.Direct(ann)
		if chat.Name() == "slack" {
			place = chat.Room()
		}

		screen := box.OnTerminal("setup", "--no-keyring", "--api-url", apiURLOf(t, chat))
		screen.Answer("Where do you want to answer?", "discord")
		screen.Answer("Type a number from 1 to 3", " "+strings.ToUpper(chat.Name()))
		pasteTokens(screen, append([]string{tokens[0] + "x"}, tokens[1:]...))
		screen.Expect("; copy it again")
		pasteTokens(screen, append([]string{` "` + tokens[0] + `" `}, tokens[1:]...))
		screen.Expect("knows the bot as @")
		screen.Answer("How should sayso run? [background]", "")
		screen.Answer("Choose a passphrase now? [Y/n]", "")
		screen.AnswerHidden("New passphrase: ", "purple tractor")
		screen.AnswerHidden("The same again: ", "purple tractor")
		screen.Expect("Waiting for the code")
		chat.Command(ann, place, "pair "+pairingCode(screen))
		screen.Answer("Which go behind the gate?", "1")
		screen.Expect("claude is behind the gate")
		chat.Tap(ann, chat.Wait(chattest.Says("test from sayso setup"), chattest.Offers("Once")), "Once")
		shown := screen.Wait().Want(0, "Approved.", "sayso is set up.").Stdout
		if regexp.MustCompile(`\x1b\[[0-9;]*m`).MatchString(shown) {
			t.Error("there is colour despite NO_COLOR")
		}

		agent := box.Hook("claude", hookPayload(box, "git push --force origin main"))
		chat.Tap(ann, chat.Wait(chattest.Says("git push --force"), chattest.Offers("Once")), "Once")
		agent.Wait().Want(0, `"allow"`)

		log, _ := os.ReadFile(filepath.Join(box.Paths.State, "daemon.log"))
		for _, secret := range append(tokens, "purple tractor") {
			if strings.Contains(shown+string(log), secret) {
				t.Errorf("%q was shown or logged", secret)
			}
		}
		if untouched, _ := os.ReadFile(filepath.Join(box.Home, ".gemini", "settings.json")); string(untouched) != "{}" {
			t.Errorf("an agent that was not chosen has the settings %s", untouched)
		}
		box.Run("status").Want(0, chat.Name())

		pid := daemonPID(box)
		again := box.OnTerminal("setup", "--no-test")
		again.Answer("["+chat.Name()+"]", "")
		again.Answer("Keep this bot? [Y/n]", "")
		again.Answer("Which go behind the gate?", "1")
		again.Wait().Want(0, "It has a passphrase", "Cards are answered by", "already in")
		if daemonPID(box) != pid {
			t.Error("a setup that changed nothing restarted the daemon")
		}
	})
}

func TestScriptSetsUpWithFlagsAlone(t *testing.T) {
	fakes.Each(t, chattest.Options{}, func(t *testing.T, chat chattest.Service) {
		box, ann := newUser(t), chat.Person("ann")
		chat.Direct(ann)
		box.Configure("# mine", `timeout = "4m"`)
		args := []string{"setup", "--no-keyring", "--chat", chat.Name(), "--api-url", apiURLOf(t, chat), "--agents", "pi"}
		box.Run(args...).Want(1, "cannot ask for a token")
		for i, token := range tokensIn(chat) {
			flag := []string{"token-file", "app-token-file"}[i]
			if leak := box.Run(append(args, "--"+flag, token)...).Want(1, "never the token itself"); strings.Contains(leak.Stderr, token) {
				t.Error(leak.Stderr)
			}
			box.Write(flag, "\ufeff"+token+"\r\n")
			args = append(args, "--"+flag, flag)
		}
		box.Run(args...).Want(1, "pi is behind the gate", "run `sayso pair` on a terminal, or pass --approver")
		box.Run(append(args, "--approver", "ann")...).Want(1, "approvers")

		script := box.Start(append(args, "--approver", ann.ID)...)
		chat.Tap(ann, chat.Wait(chattest.Offers("Once")), "Refuse")
		if out := script.Wait().Want(0, "cards reach you").Stdout; strings.Contains(out, "\x1b") {
			t.Errorf("a pipe got terminal codes: %q", out)
		}
		if saved, _ := os.ReadFile(box.Paths.ConfigFile()); !strings.HasPrefix(string(saved), "# mine\ntimeout = \"4m\"\n") {
			t.Errorf("the config file is now:\n%s", saved)
		}
	})
}

// standInManager starts and stops the daemon as the service manager would, and notes what it is told.
const standInManager = `#!/bin/sh
echo "$*" >>"$HOME/manager.log"
up() { [ -f "$HOME/pid" ]; }
down() { if up; then kill -9 "$(/bin/cat "$HOME/pid")"; /bin/rm "$HOME/pid"; /bin/sleep 1; fi; }
case "$*" in
*is-active*|print*/local.*) up ;;
*restart*|bootstrap*) down; sayso serve --no-terminal >/dev/null 2>&1 & echo $! >"$HOME/pid" ;;
*disable*|bootout*) down ;;
esac
`

func TestSetupInstallsTheUserServiceAndCanLeaveIt(t *testing.T) {
	box := newUser(t)
	tools := filepath.Join(box.Home, "tools")
	for _, name := range []string{"systemctl", "launchctl"} {
		box.Write(filepath.Join(tools, name), standInManager)
		if err := os.Chmod(filepath.Join(tools, name), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	box.Run("setup", "--chat", "page", "--daemon", "service").Want(1, "no service manager", "--daemon background")
	box.Env = append(box.Env, fmt.Sprintf("PATH=%s:%s", tools, bottest.Bin(t)))

	screen := box.OnTerminal("setup", "--no-test")
	screen.Answer("Where do you want to answer?", "3")
	screen.Answer("How should sayso run? [service]", "")
	screen.AnswerHidden("New passphrase: ", "purple tractor")
	screen.AnswerHidden("The same again: ", "purple tractor")
	screen.Wait().Want(0, "It starts when you log in", "sayso is set up")
	if status := box.Run("status").Want(0, "takes cards").Stdout; strings.Contains(status, "terminal") {
		t.Errorf("a service claims a terminal:\n%s", status)
	}

	service := daemonPID(box)
	box.Run("setup", "--chat", "page", "--no-test", "--daemon", "background").Want(0, "a background process")
	if pid := daemonPID(box); pid == service || pid == 0 || box.Exists(filepath.Join(box.Home, "pid")) {
		t.Errorf("the service was %d, and the daemon is now %d", service, pid)
	}
}

func TestSetupLeavesADaemonThatItDidNotStart(t *testing.T) {
	chat := fakes.Start(t, "telegram", chattest.Options{})
	box := newUser(t)
	daemon := box.Serve()
	box.Env = append(box.Env, chat.Env()...)
	args := []string{"setup", "--no-keyring", "--api-url", apiURLOf(t, chat), "--approver", chat.Person("ann").ID, "--no-test"}
	box.Run(append(args, "--daemon", "background")...).Want(1, "setup did not start")
	box.Run(args...).Want(1, "restart the daemon")

	screen := box.OnTerminal(append(args, "--chat", "telegram")...)
	screen.Answer("Keep this bot?", "y")
	screen.Expect("restart the daemon")
	if daemon.Exited() {
		t.Fatal("setup ended the daemon")
	}
	daemon.Kill()
	box.Serve()
	screen.Answer("Choose a passphrase now? [y/N]", "")
	screen.Wait().Want(0, "sayso is set up")
}

func TestInterruptedSetupSavesNothing(t *testing.T) {
	box := newUser(t)
	for _, atToken := range []bool{false, true} {
		screen := box.OnTerminal("setup", "--no-keyring")
		screen.Expect("Where do you want to answer?")
		if atToken {
			screen.Type("1")
			screen.Expect("it is not shown): ")
		}
		screen.Type("\x03")
		screen.Wait().Want(1, "setup was interrupted")
	}
	box.Run("setup").Want(1, "--chat telegram, slack or page")
	box.Run("setup", "--agents", "claude,cursor").Want(1, "--agents takes one of claude")
	if box.Exists(box.Paths.Config) || box.Exists(box.Paths.State) {
		t.Error("something was saved")
	}
}

func TestSetupSaysWhyTheDaemonDoesNotStart(t *testing.T) {
	box := newUser(t)
	box.Write(box.Paths.Database(), "damaged")
	box.Run("setup", "--chat", "page").Want(1, "cannot start sayso as a background process", "it is damaged")
}

// pageCall makes one of the review page's own calls.
func pageCall[Out any](t *testing.T, address, token, name, body string) (out Out) {
	t.Helper()
	request, _ := http.NewRequest(http.MethodPost, address+"/api/"+name, strings.NewReader(body))
	request.Header = http.Header{"Origin": {address}, "Authorization": {"Bearer " + token}}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if err := json.NewDecoder(reply.Body).Decode(&out); err != nil || reply.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s, %v", name, reply.Status, err)
	}
	return out
}

func TestSetupWithNoChatEndsWithAYesOnTheReviewPage(t *testing.T) {
	box := newUser(t)
	box.Run("setup", "--chat", "page").Want(1, "run `sayso open` on a terminal")
	box.Write("passphrase", "purple tractor\r\n")
	screen := box.OnTerminal("setup", "--chat", "page", "--passphrase-file", "passphrase", "--yes")
	screen.Expect("press Once")
	screen.Expect(" left")
	address := regexp.MustCompile(`http://[\d.:]+`).FindString(screen.Output())
	token := pageCall[struct{ Secret string }](t, address, "", "sign-in/passphrase", `{"secret":"purple tractor"}`).Secret
	id := pageCall[struct{ Requests []api.Ref }](t, address, token, "queue", "{}").Requests[0].ID
	once := pageCall[struct{ Buttons [][]card.Button }](t, address, token, "card", fmt.Sprintf(`{"id":%q}`, id)).Buttons[0][0]
	pageCall[struct{}](t, address, token, "tap", fmt.Sprintf(`{"id":%q,"taps":[{"data":%q}]}`, id, once.Data))
	screen.Wait().Want(0, "Approved.", "sayso is set up.")
}
