package subscription

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"drawbar/internal/discover/host"
)

const claudeKey = "claudeAiOauth"

func claude() *agent {
	anyPath := regexp.MustCompile(``)
	return &agent{
		name: "claude subscription", again: "run `claude auth login`", variable: "CLAUDE_CODE_OAUTH_TOKEN",

		file:   ".claude/.credentials.json",
		folder: func(h host.Host) string { return h.Dir("CLAUDE_CONFIG_DIR", ".claude") },
		locks: func(file string) (refresh, write []lock) {
			dir := filepath.Dir(file)
			return []lock{folderLock(filepath.Join(dir, ".oauth_refresh.lock")), folderLock(host.Resolve(dir) + ".lock")},
				[]lock{folderLock(filepath.Join(dir, ".storage-write.lock"))}
		},
		read: readClaude, write: writeClaude, inside: claudeInside, complete: addClaudePlan,

		accessLike: "sk-ant-oat01-" + strings.Repeat("x", 95), refreshLike: "sk-ant-ort01-" + strings.Repeat("x", 95),

		client:     "9d1c250a-e61b-44d9-88ed-5944d1962f5e",
		tokenHosts: []string{"platform.claude.com", "console.anthropic.com", "api.anthropic.com"},
		tokenPath:  "/v1/oauth/token", revokePath: "/v1/oauth/token/revoke",
		refreshAs: asJSON, scope: "user:inference",

		routes: map[string]*regexp.Regexp{"api.anthropic.com": anyPath, "mcp-proxy.anthropic.com": anyPath},
	}
}

func readClaude(doc document) (tokens, error) {
	own := object(doc, claudeKey)
	var scopes []string
	listed, _ := own["scopes"].([]any)
	for _, scope := range listed {
		if scope, ok := scope.(string); ok {
			scopes = append(scopes, scope)
		}
	}
	return tokens{
		access: text(own, "accessToken"), refresh: text(own, "refreshToken"),
		expiry: instant(own, "expiresAt", time.Millisecond), refreshExpiry: instant(own, "refreshTokenExpiresAt", time.Millisecond),
		client: text(own, "clientId"), scope: strings.Join(scopes, " "),
	}, nil
}

func writeClaude(doc document, issued *grant, newLogin bool) {
	own := object(doc, claudeKey)
	if newLogin {
		own = document{"subscriptionType": issued.reply["subscriptionType"], "rateLimitTier": issued.reply["rateLimitTier"]}
		update(own, "accountUuid", text(object(issued.reply, "account"), "uuid"))
		update(own, "organizationUuid", text(object(issued.reply, "organization"), "uuid"))
		doc[claudeKey] = own
	}
	own["accessToken"], own["expiresAt"] = issued.access, issued.expiry.UnixMilli()
	update(own, "refreshToken", issued.refresh)
	if !issued.refreshExpiry.IsZero() {
		own["refreshTokenExpiresAt"] = issued.refreshExpiry.UnixMilli()
	}
	if issued.scope != "" {
		own["scopes"] = strings.Fields(issued.scope)
	}
}

// addClaudePlan may fail: Claude Code works without the plan, and fills it in at its own next refresh.
func addClaudePlan(s *store, issued *grant) {
	profile, _ := s.call(http.MethodGet, "https://api.anthropic.com/api/oauth/profile", nil, "Authorization", "Bearer "+issued.access)
	organization := object(profile, "organization")
	if plan, ok := strings.CutPrefix(text(organization, "organization_type"), "claude_"); ok {
		issued.reply["subscriptionType"], issued.reply["rateLimitTier"] = plan, organization["rate_limit_tier"]
	}
}

// claudeInside leaves out the rest of the file, which is the log-ins to MCP servers.
func claudeInside(doc document, decoys tokens) document {
	own := pick(object(doc, claudeKey), "scopes", "subscriptionType", "subscriptionTypeSource", "rateLimitTier", "accountUuid", "organizationUuid")
	own["accessToken"], own["refreshToken"], own["expiresAt"] = decoys.access, decoys.refresh, decoys.expiry.UnixMilli()
	return document{claudeKey: own}
}
