package agents

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"sayso/approvals/action"
)

// toolCall builds the action of one tool call.
type toolCall struct {
	action.Action
	payload *payload
}

// in is the tool's input. It is read on demand, since an unknown tool's need not be an object.
func (c *toolCall) in() fields {
	p := c.payload
	if p.input.fault == nil {
		p.input = p.object("tool_input")
	}
	return p.input
}

func (c *toolCall) translate() {
	switch c.Agent {
	case Claude:
		c.claude()
	case Codex:
		c.codex()
	case Gemini:
		c.gemini()
	case OpenCode:
		c.openCode()
	case Pi:
		c.pi()
	case cursor:
		c.cursor()
	}
}

func (c *toolCall) claude() {
	switch c.Tool {
	case "Bash":
		c.shell("")
		c.Escapes = c.in().flag("dangerouslyDisableSandbox")
	case "Monitor":
		if c.in().has("ws") {
			c.other()
		} else {
			c.shell("")
		}
	case "Read":
		c.read(c.in().text("file_path"))
	case "Glob", "LS":
		c.search("path", "")
	case "Grep":
		c.search("path", "glob")
	case "Write":
		c.write("file_path")
	case "Edit":
		c.replace("file_path", c.in(), "old_string", "new_string", c.in().flag("replace_all"))
	case "NotebookEdit":
		c.change(action.Change{Op: action.Patch, Path: c.in().text("notebook_path"), New: c.rawInput()})
	case "WebFetch":
		c.fetch(c.in().text("url"))
	case "WebSearch":
		c.as(action.Fetch)
	case "ExitPlanMode":
		c.plan()
	case "AskUserQuestion":
		c.questions()
	case "Agent", "Task":
		if c.in().text("isolation") == "remote" { // no hook runs there
			c.other()
		} else {
			c.as(action.Internal)
		}
	case "TodoWrite", "TaskCreate", "TaskGet", "TaskUpdate", "TaskList", "TaskOutput", "TaskStop", "Skill",
		"ToolSearch", "EnterPlanMode", "EnterWorktree", "ScheduleWakeup", "CronList", "CronDelete", "ListAgents",
		"SendMessage", "ReportFindings", "ReadNotifications", "StructuredOutput", "ListMcpResourcesTool":
		c.as(action.Internal)
	default:
		c.other()
	}
}

func (c *toolCall) codex() {
	switch c.Tool {
	case "Bash":
		c.shell("")
	case "apply_patch":
		c.patch(c.in().text("command"))
	case "view_image":
		c.read(c.in().text("path"))
	case "update_plan", "request_user_input", "tool_search", "spawn_agent", "send_input", "send_message", "wait_agent",
		"resume_agent", "close_agent", "list_agents", "list_agent_models", "list_mcp_resources", "list_mcp_resource_templates":
		c.as(action.Internal)
	default:
		c.other()
	}
}

func (c *toolCall) gemini() {
	if server := c.payload.object("mcp_context"); server.values != nil {
		c.mcp(server.text("server_name"), server.text("tool_name"))
		return
	}
	switch c.Tool {
	case "run_shell_command":
		c.shell("dir_path")
	case "read_file":
		c.read(c.file("file_path"))
	case "read_many_files":
		c.read(c.in().texts("include")...)
	case "list_directory", "glob":
		c.search("dir_path", "")
	case "grep_search":
		c.search("dir_path", "include_pattern")
	case "write_file":
		c.write("file_path")
	case "replace":
		c.replace("file_path", c.in(), "old_string", "new_string", c.in().flag("allow_multiple"))
		if edit := c.Changes[0]; edit.Old != "" && geminiWouldGuess(c.Dir, edit.Path) {
			*c.payload.fault = fmt.Errorf("which file %.200q means is not certain; give its whole path", edit.Path)
		}
	case "web_fetch":
		c.as(action.Fetch)
		c.URLs = urlsIn(c.in().text("url") + " " + c.in().text("prompt"))
	case "google_web_search":
		c.as(action.Fetch)
	case "write_todos", "update_topic", "invoke_agent", "complete_task", "activate_skill", "ask_user", "enter_plan_mode",
		"exit_plan_mode", "list_background_processes", "read_background_output", "get_internal_docs":
		c.as(action.Internal)
	default:
		c.other()
	}
}

func (c *toolCall) openCode() {
	switch c.Tool {
	case "bash":
		c.shell("workdir")
	case "read":
		c.read(c.in().text("filePath"))
	case "glob", "list":
		c.search("path", "")
	case "grep":
		c.search("path", "include")
	case "write":
		c.write("filePath")
	case "edit":
		c.replace("filePath", c.in(), "oldString", "newString", c.in().flag("replaceAll"))
	case "apply_patch":
		c.patch(c.in().text("patchText"))
	case "webfetch":
		c.fetch(c.in().text("url"))
	case "websearch", "codesearch":
		c.as(action.Fetch)
	case "task", "todowrite", "todoread", "skill", "question", "plan_enter", "plan_exit", "invalid":
		c.as(action.Internal)
	default:
		c.other()
	}
}

func (c *toolCall) pi() {
	switch c.Tool {
	case "bash":
		c.shell("")
	case "read":
		c.read(c.in().text("path"))
	case "ls", "find":
		c.search("path", "")
	case "grep":
		c.search("path", "glob")
	case "write":
		c.write("path")
	case "edit":
		c.Kind = action.Edit
		for _, edit := range c.in().objects("edits") {
			c.replace("path", edit, "oldText", "newText", false)
		}
	case "tool_search":
		c.as(action.Internal)
	default:
		c.other()
	}
}

// cursor trusts a tool's name only where its input has the keys that Claude Code's would have.
func (c *toolCall) cursor() {
	switch {
	case c.Tool == "Shell":
		c.shell("working_directory")
	case c.in().has("file_path") && (c.Tool == "Read" || c.Tool == "Write" && c.in().has("content")):
		c.claude()
	default:
		c.as(action.Other)
	}
}

func (c *toolCall) rawInput() string { return string(c.payload.values["tool_input"]) }

// as describes the call by its whole input.
func (c *toolCall) as(kind action.Kind) { c.Kind, c.Input = kind, c.rawInput() }

func (c *toolCall) other() {
	name, isMCP := strings.CutPrefix(c.Tool, "mcp__")
	if server, tool, ok := strings.Cut(name, "__"); isMCP && ok {
		c.mcp(server, tool)
	} else {
		c.as(action.Other)
	}
}

func (c *toolCall) mcp(server, tool string) {
	c.as(action.MCP)
	c.Server, c.Tool = server, tool
}

// shell takes the command, and the folder that the input names under dirKey.
func (c *toolCall) shell(dirKey string) {
	c.Kind, c.Command = action.Shell, c.in().text("command")
	if dirKey == "" {
		return
	}
	if dir := c.payload.path(c.in().text(dirKey)); filepath.IsAbs(dir) {
		c.Dir = dir
	} else if dir != "" {
		c.Dir = filepath.Join(c.Dir, dir)
	}
}

// file is the one file that the input names under the key.
func (c *toolCall) file(key string) string {
	if c.Agent == Gemini {
		return geminiFile(c.Dir, c.in().text(key))
	}
	return c.in().text(key)
}

func (c *toolCall) read(paths ...string) {
	c.Kind = action.Read
	for _, path := range paths {
		if path != "" {
			c.Paths = append(c.Paths, c.payload.path(path))
		}
	}
}

// search reads a folder, and the files in it that the pattern under filesKey singles out.
func (c *toolCall) search(dirKey, filesKey string) {
	dir := cmp.Or(c.in().text(dirKey), ".")
	c.read(dir)
	if filesKey != "" && c.in().text(filesKey) != "" {
		c.read(dir + "/" + c.in().text(filesKey))
	}
}

func (c *toolCall) change(change action.Change) {
	change.Path, change.MoveTo = c.payload.path(change.Path), c.payload.path(change.MoveTo)
	c.Kind, c.Changes = action.Edit, append(c.Changes, change)
}

func (c *toolCall) write(pathKey string) {
	if !c.in().has("content") { // another agent's key for it would hide what is written
		c.as(action.Other)
		return
	}
	c.change(action.Change{Op: action.Write, Path: c.file(pathKey), New: c.in().text("content")})
}

func (c *toolCall) replace(pathKey string, edit fields, oldKey, newKey string, all bool) {
	c.change(action.Change{Op: action.Replace, Path: c.file(pathKey), Old: edit.text(oldKey), New: edit.text(newKey), All: all})
}

func (c *toolCall) patch(text string) {
	c.Kind = action.Edit
	for _, change := range parsePatch(text) {
		c.change(change)
	}
}

func (c *toolCall) fetch(url string) {
	c.Kind = action.Fetch
	if url != "" {
		c.URLs = []string{url}
	}
}

func urlsIn(text string) (urls []string) {
	for word := range strings.FieldsSeq(text) {
		if strings.Contains(word, "://") {
			urls = append(urls, strings.TrimLeft(word, `("'<[`))
		}
	}
	return urls
}

// plan finds the text in the response once the tool has run. Leaving plan mode with no plan is
// only bookkeeping.
func (c *toolCall) plan() {
	c.Kind, c.Text = action.Plan, cmp.Or(c.in().text("plan"), c.payload.response().text("plan"))
	if c.Text == "" {
		c.Kind = action.Internal
	}
}

func (c *toolCall) questions() {
	c.Kind = action.Choice
	for _, q := range c.in().objects("questions") {
		question := action.Question{Text: q.text("question"), Many: q.flag("multiSelect")}
		for _, o := range q.objects("options") {
			question.Options = append(question.Options, action.Option{Label: o.text("label"), Detail: o.text("description")})
		}
		c.Questions = append(c.Questions, question)
	}
}
