package telegramtest

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"sayso/channels/card"
	"sayso/channels/chattest"
)

// tapLifetime is how long a delivered tap can be answered.
const tapLifetime = 15 * time.Second

var commandName = regexp.MustCompile(`^[a-z0-9_]{1,32}$`)

type markup struct {
	Keyboard [][]struct {
		Text  string
		Data  string `json:"callback_data"`
		Style card.Style
	} `json:"inline_keyboard"`
	ForceReply  bool `json:"force_reply"`
	Selective   bool
	Placeholder string `json:"input_field_placeholder"`
}

func (s *Server) getMe(*http.Request) chattest.Response {
	return succeed(object{"id": botID, "is_bot": true, "first_name": "sayso", "username": BotName})
}

func (s *Server) setMyCommands(r *http.Request) chattest.Response {
	var commands []struct{ Command, Description string }
	if json.Unmarshal([]byte(r.FormValue("commands")), &commands) != nil || len(commands) > 100 {
		return s.reject("can't parse commands JSON object")
	}
	s.menu = nil
	for _, c := range commands {
		if !commandName.MatchString(c.Command) || c.Description == "" || utf8.RuneCountInString(c.Description) > 256 {
			return s.reject("BOT_COMMAND_INVALID")
		}
		s.menu = append(s.menu, c.Command)
	}
	return succeed(true)
}

func (s *Server) sendMessage(r *http.Request) chattest.Response {
	view, keys, err := s.readView(r)
	if err != nil {
		return s.reject(err.Error())
	}
	m, refusal := s.address(r)
	if refusal != nil {
		return *refusal
	}
	m.View = view
	s.Show(m, s.acts[m.ReplyTo])
	if keys.ForceReply {
		s.prompts = append(s.prompts, &prompt{message: m, selective: keys.Selective})
	}
	return succeed(s.botMessage(m.Ref))
}

func (s *Server) sendDocument(r *http.Request) chattest.Response {
	file, header, err := r.FormFile("document")
	if err != nil {
		return s.reject("there is no document in the request")
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	if err != nil || len(text) == 0 || len(text) > 50<<20 {
		return s.reject("file must be non-empty and at most 50 MB")
	}
	m, refusal := s.address(r)
	if refusal != nil {
		return *refusal
	}
	m.File = &card.File{Name: header.Filename, Text: string(text)}
	s.Show(m, nil)
	return succeed(s.botMessage(m.Ref))
}

func (s *Server) editMessageText(r *http.Request) chattest.Response {
	view, keys, err := s.readView(r)
	if err != nil {
		return s.reject(err.Error())
	}
	if keys.ForceReply {
		return s.reject("inline keyboard expected")
	}
	if refusal := s.checkChat(r.FormValue("chat_id")); refusal != nil {
		return *refusal
	}
	m := s.Find(card.Ref{Chat: r.FormValue("chat_id"), ID: r.FormValue("message_id")})
	if m == nil {
		return badRequest("message to edit not found")
	}
	if view.At = m.At; reflect.DeepEqual(view, m.View) {
		return badRequest("message is not modified: specified new message content and reply markup are exactly the same as a current content and reply markup of the message")
	}
	s.Redraw(m, view)
	return succeed(s.botMessage(m.Ref))
}

func (s *Server) answerCallbackQuery(r *http.Request) chattest.Response {
	text := r.FormValue("text")
	if utf8.RuneCountInString(text) > 200 {
		return s.reject("MESSAGE_TOO_LONG")
	}
	t := s.taps[r.FormValue("callback_query_id")]
	if t == nil || t.answered || time.Since(t.at) > tapLifetime {
		return badRequest("query is too old and response timeout expired or query ID is invalid")
	}
	t.answered = true
	if text != "" {
		toast := chattest.Message{Ref: card.Ref{Chat: t.chat}, Private: t.person, Silent: r.FormValue("show_alert") != "true"}
		toast.Text = text
		s.Show(toast, t.act)
	}
	return succeed(true)
}

func (s *Server) checkChat(id string) *chattest.Response {
	c := s.chats[id]
	switch {
	case c == nil:
		return new(badRequest("chat not found"))
	case c.movedTo != 0:
		response := badRequest("group chat was upgraded to a supergroup chat")
		response.Body["parameters"] = object{"migrate_to_chat_id": c.movedTo}
		return &response
	case c.kicked && c.kind == "private":
		return new(refuse(http.StatusForbidden, "Forbidden: bot was blocked by the user"))
	case c.kicked:
		return new(refuse(http.StatusForbidden, "Forbidden: bot was kicked from the "+c.kind+" chat"))
	case c.kind == "private" && !c.started:
		return new(refuse(http.StatusForbidden, "Forbidden: bot can't initiate conversation with a user"))
	}
	return nil
}

// address returns a new, empty message in the place that the call names.
func (s *Server) address(r *http.Request) (chattest.Message, *chattest.Response) {
	m := chattest.Message{
		Ref:    card.Ref{Chat: r.FormValue("chat_id"), Thread: r.FormValue("message_thread_id"), ID: s.nextID()},
		Silent: r.FormValue("disable_notification") == "true",
	}
	if refusal := s.checkChat(m.Ref.Chat); refusal != nil {
		return m, refusal
	}
	if m.Ref.Thread != "" && !s.chats[m.Ref.Chat].topics[m.Ref.Thread] {
		return m, new(badRequest("message thread not found"))
	}
	var reply struct {
		ID       int64 `json:"message_id"`
		Optional bool  `json:"allow_sending_without_reply"`
	}
	if json.Unmarshal([]byte(r.FormValue("reply_parameters")), &reply) == nil {
		id := strconv.FormatInt(reply.ID, 10)
		switch {
		case s.acts[id] != nil, s.Find(card.Ref{Chat: m.Ref.Chat, ID: id}) != nil:
			m.ReplyTo = id
		case !reply.Optional:
			return m, new(badRequest("message to be replied not found"))
		}
	}
	return m, nil
}

func (s *Server) readView(r *http.Request) (chattest.View, markup, error) {
	var keys markup
	var preview struct {
		Disabled bool `json:"is_disabled"`
	}
	if json.Unmarshal([]byte(r.FormValue("link_preview_options")), &preview) != nil || !preview.Disabled {
		s.Violate("link previews were left on")
	}
	if r.FormValue("parse_mode") != "HTML" {
		return chattest.View{}, keys, errors.New("unsupported parse_mode")
	}
	view, err := parseHTML(r.FormValue("text"))
	if raw := r.FormValue("reply_markup"); err == nil && raw != "" {
		if json.Unmarshal([]byte(raw), &keys) != nil || keys.Keyboard == nil && !keys.ForceReply {
			return view, keys, errors.New(`field "inline_keyboard" must be of type Array`)
		}
		view.Buttons, err = keys.buttons()
	}
	return view, keys, err
}

func (m markup) buttons() ([][]card.Button, error) {
	if utf8.RuneCountInString(m.Placeholder) > 64 {
		return nil, errors.New("input field placeholder is too long")
	}
	var rows [][]card.Button
	for _, keys := range m.Keyboard {
		var row []card.Button
		for _, key := range keys {
			switch {
			case key.Text == "":
				return nil, errors.New("can't parse inline keyboard button: text is empty")
			case key.Data == "" || len(key.Data) > 64:
				return nil, errors.New("BUTTON_DATA_INVALID")
			case !slices.Contains([]card.Style{"", "default", "primary", "success", "danger"}, key.Style):
				return nil, errors.New("invalid button style specified")
			}
			row = append(row, card.Button{Label: key.Text, Style: key.Style, Data: key.Data})
		}
		rows = append(rows, row[:min(len(row), 8)]) // the rest are dropped without a word
	}
	if len(slices.Concat(rows...)) > 100 {
		return nil, errors.New("reply markup is too long")
	}
	return rows, nil
}
