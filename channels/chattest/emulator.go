package chattest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Made-up tokens that the emulators take.
const (
	EmulatedTelegramToken = "666:made-up-token"
	EmulatedSlackBotToken = "xoxb-made-up"
	EmulatedSlackAppToken = "xapp-made-up"
)

// Emulator is another project's imitation of a chat service. It is far laxer than
// our fakes, but it was not written from the same reading of the documentation.
type Emulator struct {
	// APIURL is the driver's api_url.
	APIURL string

	t testing.TB
}

// Each script prints its port once it listens, and ends when its input closes.
const (
	telegramScript = `
import TelegramServer from "telegram-test-api";
const server = new TelegramServer({ host: "127.0.0.1", storeTimeout: 600 });
server.config.port = 0;
await server.start();
console.log(server.server.address().port);`

	slackScript = `
import { createServer } from "node:net";
import { once } from "node:events";
import { createEmulator } from "emulate";
const probe = createServer().listen(0, "127.0.0.1");
await once(probe, "listening");
const { port } = probe.address();
await once(probe.close(), "close");
const scopes = ["chat:write", "commands", "files:write", "files:read", "channels:read", "channels:join", "channels:history"];
const slack = { users: [{ name: "ada" }], tokens: [{ token: "` + EmulatedSlackBotToken + `", user: "ada", scopes }] };
await createEmulator({ service: "slack", hostname: "127.0.0.1", port, baseUrl: process.argv[1], seed: { slack } });
console.log(port);`

	untilInputCloses = `
process.stdin.on("end", () => process.exit()).resume();`
)

// StartTelegramEmulator runs the npm package telegram-test-api until the test ends,
// or skips the test. Play the person by calling sendCommand and sendCallback, and
// see the chat with getUpdatesHistory.
func StartTelegramEmulator(t testing.TB) *Emulator {
	t.Helper()
	return &Emulator{t: t, APIURL: runNode(t, "telegram-test-api", telegramScript).String()}
}

// StartSlackEmulator runs the npm package emulate until the test ends, or skips the
// test. It has the Web API and the channel #general, but no Socket Mode, and so no
// taps or commands.
func StartSlackEmulator(t testing.TB) *Emulator {
	t.Helper()
	front := httptest.NewUnstartedServer(nil)
	t.Cleanup(front.Close)
	address := "http://" + front.Listener.Addr().String()
	behind := runNode(t, "emulate", slackScript, address)
	front.Config.Handler = &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(behind)
		suitEmulate(r.Out)
	}}
	front.Start()
	return &Emulator{t: t, APIURL: address + "/api/"}
}

// suitEmulate changes two habits of slack-go that Slack accepts and emulate does
// not: a token in the form, and an upload's closing boundary written twice.
func suitEmulate(r *http.Request) {
	if r.Body == nil {
		return
	}
	body, _ := io.ReadAll(r.Body) // a cut body fails the call
	if form, _ := url.ParseQuery(string(body)); form.Has("token") {
		r.Header.Set("Authorization", "Bearer "+form.Get("token"))
	}
	if _, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); params["boundary"] != "" {
		closing := []byte("--" + params["boundary"] + "--\r\n")
		if end := bytes.Index(body, closing); end >= 0 {
			body = body[:end+len(closing)]
		}
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
}

// Call posts a JSON request to one of the emulator's methods and decodes the answer
// into result, unless that is nil.
func (e *Emulator) Call(method string, request Object, result any) {
	e.t.Helper()
	body, err := json.Marshal(request)
	if err != nil {
		e.t.Fatal(err)
	}
	r, err := http.NewRequest(http.MethodPost, strings.TrimSuffix(e.APIURL, "/")+"/"+method, bytes.NewReader(body))
	if err != nil {
		e.t.Fatal(err)
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Authorization", "Bearer "+EmulatedSlackBotToken)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		e.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	var outcome struct{ OK bool }
	if err != nil || json.Unmarshal(answer, &outcome) != nil || !outcome.OK || result != nil && json.Unmarshal(answer, result) != nil {
		e.t.Fatalf("the emulator answered %s with %s (%v)", method, answer, err)
	}
}

func runNode(t testing.TB, module, script string, args ...string) *url.URL {
	t.Helper()
	npm := os.Getenv("SAYSO_TEST_NPM")
	if _, err := os.Stat(filepath.Join(npm, "node_modules", module)); npm == "" || err != nil {
		t.Skipf("needs %s: install .ci/npm/package.json and set SAYSO_TEST_NPM to its folder", module)
	}
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("needs Node on PATH")
	}
	cmd := exec.CommandContext(t.Context(), "node", append([]string{"--input-type=module", "--eval", script + untilInputCloses}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = npm, []string{"HOME=" + t.TempDir()}, t.Output()
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's end has killed it
	port, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatalf("%s did not start: %v", module, err)
	}
	return &url.URL{Scheme: "http", Host: "127.0.0.1:" + strings.TrimSpace(port)}
}
