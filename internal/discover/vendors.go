package discover

// A vendor is a well-known model provider.
type vendor struct {
	keys     []string // variables that hold a key or token
	baseURLs []string // variables that send its clients elsewhere
	api      []site   // allowed, and sent the key
	login    []site   // allowed, so that logging in inside the sandbox works, or the agent starts without a question
	reports  []site   // its agent's telemetry
	also     []string // sent the key, if something else allows them
	query    []string // query parameters that carry the key
}

// A site is a host, or only some paths where it also serves things that are not models.
type site struct {
	host  string
	paths []string
}

func at(host string, paths ...string) site { return site{host, paths} }

var vendors = []vendor{
	{
		keys:     []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"},
		baseURLs: []string{"ANTHROPIC_BASE_URL"},
		api:      []site{at("api.anthropic.com")},
		login:    []site{at("platform.claude.com", "/v1/oauth"), at("console.anthropic.com", "/v1/oauth"), at("downloads.claude.ai")},
		reports:  []site{at("http-intake.logs.us5.datadoghq.com", "/api/v2/logs"), at("browser-intake-us5-datadoghq.com")},
		also:     []string{"mcp-proxy.anthropic.com"},
	},
	{
		keys:     []string{"OPENAI_API_KEY", "CODEX_API_KEY"},
		baseURLs: []string{"OPENAI_BASE_URL", "OPENAI_API_BASE"},
		api:      []site{at("api.openai.com"), at("chatgpt.com", "/backend-api")},
		login:    []site{at("auth.openai.com")},
		reports:  []site{at("ab.chatgpt.com"), at("statsigapi.net", "/v1/sdk_exception")},
	},
	{
		keys:     []string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"},
		baseURLs: []string{"GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"},
		api: []site{
			at("generativelanguage.googleapis.com"),
			at("aiplatform.googleapis.com", "/v1/publishers", "/v1beta1/publishers"),
		},
		login: []site{
			at("cloudcode-pa.googleapis.com"),
			at("oauth2.googleapis.com", "/token", "/tokeninfo"),
			at("www.googleapis.com", "/oauth2/v2/userinfo"),
		},
		reports: []site{at("play.googleapis.com", "/log")},
		query:   []string{"key"},
	},
	{keys: []string{"XAI_API_KEY"}, baseURLs: []string{"XAI_BASE_URL"}, api: []site{at("api.x.ai")}},
	{keys: []string{"OPENROUTER_API_KEY"}, baseURLs: []string{"OPENROUTER_BASE_URL"}, api: []site{at("openrouter.ai", "/api")}},
	{keys: []string{"DEEPSEEK_API_KEY"}, api: []site{at("api.deepseek.com")}},
	{keys: []string{"GROQ_API_KEY"}, api: []site{at("api.groq.com")}},
	{keys: []string{"MISTRAL_API_KEY"}, api: []site{at("api.mistral.ai")}},
	{keys: []string{"AZURE_OPENAI_API_KEY"}, baseURLs: []string{"AZURE_OPENAI_ENDPOINT"}},
}
