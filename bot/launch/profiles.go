package launch

import (
	"slices"

	"sayso/bot/agents"
)

// provider is a model service.
type provider struct {
	// name is how a login file speaks of it.
	name      string
	variables []string
	hosts     []string
}

var (
	anthropic = provider{"anthropic", []string{"ANTHROPIC_"}, []string{"api.anthropic.com", "console.anthropic.com", "platform.claude.com"}}
	openAI    = provider{"openai", []string{"OPENAI_"}, []string{"api.openai.com", "auth.openai.com", "chatgpt.com"}}
	google    = provider{
		"google", []string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_CLOUD_PROJECT"},
		[]string{"generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "oauth2.googleapis.com"},
	}
	openRouter   = provider{"openrouter", []string{"OPENROUTER_"}, []string{"openrouter.ai"}}
	anyProviders = []provider{anthropic, openAI, google, openRouter}
)

// profile is what an agent needs in order to work away from the owner's home folder.
type profile struct {
	// Of several providers, the agent gets those that it has a key or a login for.
	providers []provider
	variables []string
	// quiet switches off traffic that the sandbox would refuse.
	quiet map[string]string
	// folderVariable moves the agent's settings.
	folderVariable string
	// settings are copied from the agent's folder.
	settings []string
	// login is shared, since a token that is renewed in a copy would void the owner's.
	// It is relative to the agent's folder, or starts with "~/".
	login string
}

var profiles = map[string]profile{
	agents.Claude: {
		providers:      []provider{anthropic},
		variables:      []string{"CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_DISABLE_", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"},
		quiet:          map[string]string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
		folderVariable: "CLAUDE_CONFIG_DIR",
		settings:       []string{"settings.json", "CLAUDE.md"},
		login:          ".credentials.json",
	},
	agents.Codex: {
		providers:      []provider{openAI},
		variables:      []string{"CODEX_API_KEY"},
		folderVariable: "CODEX_HOME",
		settings:       []string{"config.toml", "AGENTS.md"},
		login:          "auth.json",
	},
	agents.Gemini: {
		providers:      []provider{google},
		variables:      []string{"GEMINI_MODEL", "GEMINI_CLI_NO_RELAUNCH"},
		folderVariable: "GEMINI_CLI_HOME",
		settings:       []string{"settings.json", "google_accounts.json", ".env", "GEMINI.md"},
		login:          "oauth_creds.json",
	},
	agents.OpenCode: {
		providers:      slices.Concat(anyProviders, []provider{{"opencode", []string{"OPENCODE_API_KEY"}, []string{"opencode.ai"}}}),
		variables:      []string{"OPENCODE_DISABLE_"},
		quiet:          map[string]string{"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1"},
		folderVariable: "XDG_CONFIG_HOME",
		settings:       []string{"opencode.json", "opencode.jsonc", "AGENTS.md"},
		login:          "~/.local/share/opencode/auth.json",
	},
	agents.Pi: {
		providers:      anyProviders,
		variables:      []string{"PI_OFFLINE"},
		quiet:          map[string]string{"PI_OFFLINE": "1"},
		folderVariable: "PI_CODING_AGENT_DIR",
		settings:       []string{"settings.json", "models.json", "AGENTS.md"},
		login:          "auth.json",
	},
}

func (p profile) allVariables() []string {
	all := append([]string{p.folderVariable}, p.variables...)
	for _, provider := range p.providers {
		all = append(all, provider.variables...)
	}
	return all
}
