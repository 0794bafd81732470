package guest

import (
	"maps"
	"slices"
	"strings"

	"drawbar/internal/lazy"
)

// hostOnly are settings that fetch a credential on the host, where it stays.
var hostOnly = []string{
	"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper", "headersHelper",
	"cli_auth_credentials_store", "mcp_oauth_credentials_store", "credential-provider",
}

var (
	envBlocks    = []string{"env", "environment", "set"} // "set" is in Codex's shell_environment_policy
	headerBlocks = []string{"headers", "http_headers", "customHeaders"}
	// verdicts are what a permission rule says of a tool, whatever the tool is called.
	verdicts = []string{"allow", "ask", "deny"}
	// reference matches a value that only names a variable, which holds a decoy inside.
	reference = lazy.Regexp(`^([A-Za-z]+ )?(\$\w+|\$\{\w+\}|\{env:\w+\})$`)
)

// A scrubber takes secrets out of decoded settings, and notes where they were.
type scrubber struct {
	project string
	places  []string
}

func (s *scrubber) note(place string) { s.places = append(s.places, strings.TrimPrefix(place, ".")) }

func (s *scrubber) table(table map[string]any, place string) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		here := place + "." + key
		text, isText := table[key].(string)
		block, isBlock := table[key].(map[string]any)
		switch {
		case slices.Contains(hostOnly, key) || key == "auth" && strings.HasPrefix(place, ".model_providers."):
			delete(table, key)
			s.note(here)
		case isBlock && slices.Contains(envBlocks, key):
			s.block(block, here, harmlessValue)
		case isBlock && slices.Contains(headerBlocks, key):
			s.block(block, here, func(string, string) (string, bool) { return "", false })
		case isText && secretName().MatchString(key) && !reference().MatchString(text) && !slices.Contains(verdicts, text):
			delete(table, key)
			s.note(here)
		default:
			table[key] = s.value(table[key], here)
		}
	}
}

// block keeps the entries that are references, or that keep allows.
func (s *scrubber) block(block map[string]any, place string, keep func(name, value string) (string, bool)) {
	for _, name := range slices.Sorted(maps.Keys(block)) {
		text, isText := block[name].(string)
		if reference().MatchString(text) {
			continue
		}
		switch kept, ok := keep(name, text); {
		case !ok:
			delete(block, name)
			s.note(place + "." + name)
		case isText:
			block[name] = kept
		default:
			block[name] = s.value(block[name], place+"."+name)
		}
	}
}

// forOtherProject matches Claude Code's record of a plugin that was installed elsewhere.
func (s *scrubber) forOtherProject(item any) bool {
	record, _ := item.(map[string]any)
	project, scoped := record["projectPath"].(string)
	return scoped && project != s.project
}

// mcpLaunch matches the place of an MCP server's URL or arguments, where keys come with no label.
var mcpLaunch = lazy.Regexp(`^\.(mcp|mcpServers|mcp_servers)\..*\.(url|httpUrl|args|command)$`)

func (s *scrubber) value(value any, place string) any {
	switch value := value.(type) {
	case map[string]any:
		s.table(value, place)
	case []any:
		value = slices.DeleteFunc(value, s.forOtherProject)
		secretFollows := false
		for i, item := range value {
			text, isText := item.(string)
			if value[i] = s.value(item, place); secretFollows && isText && !reference().MatchString(text) && !strings.HasPrefix(text, "-") {
				value[i] = removed
				s.note(place)
			}
			secretFollows = strings.HasPrefix(text, "-") && secretWord().MatchString(text)
		}
		return value
	case string:
		clean := withoutSecrets(value)
		if mcpLaunch().MatchString(place) && !strings.HasPrefix(value, "/") {
			clean = withoutRandom(clean)
		}
		if clean != value {
			s.note(place)
		}
		return clean
	}
	return value
}
