//go:build e2e

package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

// A subscription is an agent that is logged in to its vendor.
type subscription struct {
	agent
	file, client   string
	hosts          []string
	access, renews string // the prefixes of its tokens; with none, the first is a web token
	// stored is the file, from the access, refresh and ID tokens and the expiry in milliseconds.
	stored string
}

var subscriptions = []subscription{{
	agent: agents[0], file: "~/.claude/.credentials.json", client: "9d1c250a-e61b-44d9-88ed-5944d1962f5e",
	hosts:  []string{"api.anthropic.com", "platform.claude.com"},
	access: "sk-ant-oat01-", renews: "sk-ant-ort01-",
	stored: `{"claudeAiOauth":{"accessToken":%[1]q,"refreshToken":%[2]q,"expiresAt":%[4]d,"scopes":["user:inference","user:profile"],"subscriptionType":"max"},"novel":%[3]q}`,
}, {
	agent: agents[1], file: "~/.codex/auth.json", client: "app_EMoamEEZ73f0CkXaXp7hrann",
	hosts: []string{"chatgpt.com", "auth.openai.com"}, renews: "rt_",
	stored: `{"auth_mode":"chatgpt","OPENAI_API_KEY":null,"tokens":{"access_token":%q,"refresh_token":%q,"id_token":%q,"account_id":"shop"},"last_refresh":"2026-01-01T00:00:00Z","novel":%d}`,
}, {
	agent: agents[2], file: "~/.gemini/oauth_creds.json", client: "681255809395-oo8ft2oprdrnp9e3aqf6av3hmdib135j.apps.googleusercontent.com",
	hosts:  []string{"cloudcode-pa.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com"},
	access: "ya29.", renews: "1//",
	stored: `{"access_token":%q,"refresh_token":%q,"id_token":%q,"expiry_date":%d,"token_type":"Bearer","novel":true}`,
}}

type object = map[string]any

// A vendor is an OAuth server that rotates refresh tokens, before a model that takes only its live access tokens.
type vendor struct {
	subscription
	user  *user
	model http.Handler
	// spent, if set, is called when a refresh token has been used up and the answer is not yet sent.
	spent func()

	mu                         sync.Mutex
	live, unused               map[string]string // access and refresh tokens, to their account
	refreshes, reused, revoked int
	turns                      []string // whose each request to the model was
}

func (v *vendor) webToken(account string, expiry time.Time) string {
	claims, _ := json.Marshal(object{
		"exp": expiry.Unix(), "email": account, "jti": rand.Text(),
		"https://api.openai.com/auth": object{"chatgpt_account_id": "shop", "chatgpt_plan_type": "plus", "chatgpt_user_id": account},
	})
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"RS256"}`)) + "." + encode(claims) + "." + v.user.secret("made-up-REAL-"+rand.Text())
}

// issue needs v.mu, once the server is running.
func (v *vendor) issue(account string, expiry time.Time) (access, refresh, id string) {
	access, refresh = v.access+v.user.secret("made-up-REAL-"+rand.Text()), v.renews+v.user.secret("made-up-REAL-"+rand.Text())
	if v.access == "" {
		access = v.webToken(account, expiry)
	}
	if v.unused[refresh] = account; expiry.After(time.Now()) {
		v.live[access] = account
	}
	return access, refresh, v.webToken(account, expiry)
}

// logIn stores a log-in on the host whose access token has life left.
func (v *vendor) logIn(life time.Duration) {
	v.mu.Lock()
	defer v.mu.Unlock()
	expiry := time.Now().Add(life)
	access, refresh, id := v.issue("ada@example.com", expiry)
	v.user.write(v.file, fmt.Sprintf(v.stored, access, refresh, id, expiry.UnixMilli()))
}

func (v *vendor) change(do func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	do()
}

func (v *vendor) tally() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return fmt.Sprintf("%d refreshed, %d reused, %d revoked", v.refreshes, v.reused, v.revoked)
}

func (v *vendor) lastAccount() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return strings.Join(v.turns[max(0, len(v.turns)-1):], "")
}

func (v *vendor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, reply := v.answer(r)
	if status == 0 {
		v.model.ServeHTTP(w, r)
		return
	}
	if reply["refreshed"] == true && v.spent != nil {
		v.spent()
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply)
}

// answer returns no status for a request that is the model's.
func (v *vendor) answer(r *http.Request) (int, object) {
	v.mu.Lock()
	defer v.mu.Unlock()
	account := v.live[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	switch route := r.URL.Path[strings.LastIndexAny(r.URL.Path, "/:")+1:]; {
	case route == "usercode":
		return http.StatusOK, object{"device_auth_id": "device", "user_code": "ABCD", "interval": "0"}
	case strings.HasSuffix(r.URL.Path, "/deviceauth/token"):
		return http.StatusOK, object{"authorization_code": "grace", "code_challenge": "challenge", "code_verifier": "verifier"}
	case route == "token":
		return v.grant(r)
	case route == "revoke":
		v.revoked++
		clear(v.unused)
		return http.StatusOK, object{}
	case route == "hello":
		return http.StatusOK, object{}
	case account == "":
		return http.StatusUnauthorized, object{"error": object{"type": "authentication_error", "message": "the token is not live"}}
	case route == "tokeninfo", route == "userinfo":
		return http.StatusOK, object{"expires_in": 3600, "scope": "email", "email": account}
	case route == "loadCodeAssist":
		return http.StatusOK, object{"currentTier": object{"id": "free-tier"}, "cloudaicompanionProject": "shop"}
	case route == "check":
		return http.StatusOK, object{"accounts": []object{{"id": "shop", "workspace_backend_origin": "https://chatgpt.com", "account_routing_override": "NO_CONSTRAINT"}}}
	case route == "profile", route == "roles":
		return http.StatusOK, object{"account": object{"uuid": account, "email": account}, "organization": object{"uuid": "shop", "organization_type": "claude_max"}}
	case route == "create_api_key":
		return http.StatusOK, object{"raw_key": v.user.secret("made-up-REAL-" + rand.Text())}
	case route == "messages", route == "responses", route == "streamGenerateContent":
		v.turns = append(v.turns, account)
	}
	return 0, nil
}

// grant takes any code, as that of CODE@example.com.
func (v *vendor) grant(r *http.Request) (int, object) {
	content, _ := io.ReadAll(r.Body)
	fields := map[string]string{}
	if json.Unmarshal(content, &fields) != nil {
		form, _ := url.ParseQuery(string(content))
		for name := range form {
			fields[name] = form.Get(name)
		}
	}
	if fields["client_id"] != v.client || v.name == "gemini" && !strings.HasPrefix(fields["client_secret"], "GOCSPX") {
		return http.StatusUnauthorized, object{"error": "invalid_client"}
	}
	account, refreshing := fields["code"]+"@example.com", fields["grant_type"] == "refresh_token"
	if refreshing {
		if account = v.unused[fields["refresh_token"]]; account == "" {
			v.reused++
			return http.StatusBadRequest, object{"error": "invalid_grant"}
		}
		delete(v.unused, fields["refresh_token"])
		v.refreshes++
	}
	access, refresh, id := v.issue(account, time.Now().Add(time.Hour))
	return http.StatusOK, object{
		"access_token": access, "refresh_token": refresh, "id_token": id, "expires_in": 3600, "token_type": "Bearer", "refreshed": refreshing,
		"scope": "user:inference user:profile", "account": object{"uuid": account, "email_address": account}, "organization": object{"uuid": "shop"},
	}
}
