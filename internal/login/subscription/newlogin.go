package subscription

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/vault"
)

const maxAccount = 200

// answerLogin is reached twice for one request. First it redeems the code, since only the issuer can say
// whose account that is for. The gate then asks a person, and after a yes the tokens are saved.
func (k *keeper) answerLogin(out *http.Request, r *flow.Request, a ask) (*http.Response, error) {
	if approved, ok := k.pending.LoadAndDelete(r); ok {
		return k.keep(out, approved.(*grant))
	}
	if _, _, err := k.read(); err != nil {
		return nil, k.failure(err)
	}
	if err := k.outOfReach(); err != nil {
		return nil, k.failure(err)
	}
	issued, err := k.post(a.media, a.fields)
	if denied, ok := errors.AsType[*denial](err); ok {
		return answer(out, max(denied.status, http.StatusBadRequest), document{"error": denied.code}), nil
	} else if err != nil {
		return nil, err
	}
	if issued.refresh == "" || k.webTokens && claimsOf(issued.id) == nil || k.scope != "" && !slices.Contains(strings.Fields(issued.scope), k.scope) {
		return answer(out, http.StatusForbidden, document{
			"error": "access_denied", "error_description": "Drawbar keeps only a subscription's log-in; make this one outside the sandbox",
		}), nil
	}
	if k.complete != nil {
		k.complete(k.store, issued)
	}
	k.pending.Store(r, issued)
	context.AfterFunc(out.Context(), func() { k.pending.Delete(r) })
	return nil, vault.ErrLearned
}

func (k *keeper) describe(issued *grant) *flow.NewLogin {
	claims := claimsOf(issued.id)
	account := cmp.Or(text(object(issued.reply, "account"), "email_address"), text(claims, "email"),
		text(object(claims, "https://api.openai.com/profile"), "email"), "an account that the server did not name")
	// A stranger can invite the user's own address to a workspace.
	if group := cmp.Or(text(object(issued.reply, "organization"), "name"), text(object(claims, codexAccount), "chatgpt_account_id")); group != "" {
		account += ", in " + group
	}
	doc, held, _ := k.read()
	return &flow.NewLogin{
		Name: k.name, Account: plain.Line(plain.Clip(account, maxAccount)), File: plain.Line(k.path),
		Replaces: held.exist() || text(doc, "OPENAI_API_KEY") != "",
	}
}

func (k *keeper) keep(out *http.Request, issued *grant) (*http.Response, error) {
	held, err := k.saveLogin(issued)
	if err == nil {
		err = k.adopt(held)
	}
	if err != nil {
		return nil, k.failure(err)
	}
	reply := k.decoyGrant(issued.tokens)
	for _, key := range []string{"account", "organization"} {
		if whose := object(issued.reply, key); whose != nil {
			reply[key] = pick(whose, "uuid", "email_address", "name")
		}
	}
	return answer(out, http.StatusOK, reply), nil
}

func (k *keeper) saveLogin(issued *grant) (tokens, error) {
	k.busy.Lock()
	defer k.busy.Unlock()
	if err := os.MkdirAll(filepath.Dir(k.path), 0o700); err != nil {
		return tokens{}, err
	}
	next, err := k.newDraft()
	if err != nil {
		return tokens{}, err
	}
	defer next.discard()
	k.lent = tokens{}
	return next.save(issued, "")
}
