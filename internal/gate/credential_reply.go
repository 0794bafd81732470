package gate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"drawbar/internal/flow"
	"drawbar/internal/vault"
)

// maxIssue is far above the largest reply with tokens in it, a Git LFS batch.
const maxIssue = 16 << 20

// screen turns the real credentials in a reply, and the tokens minted from them, into decoys.
func (t transmission) screen(reply *http.Response, swapped vault.Swapped, kept bool) (*http.Response, error) {
	if facts := &t.x.facts; facts.OwnModel && facts.Standing != flow.ModelProvider && reply.StatusCode == http.StatusOK {
		t.Vault.NoteConversation(facts.Target)
	}
	var err error
	if !t.probe {
		t.Vault.NoteRedirect(t.x.request, reply)
		err = t.takeTokens(reply, swapped)
	}
	if err == nil && (kept || len(swapped) > 0) {
		// S3 sends an object with whatever Content-Encoding it was stored with, and its checksum and ranges are of those bytes.
		stored := t.x.facts.Service == "aws" && reply.StatusCode/100 == 2 && reply.Header.Get("Etag") != ""
		err = t.mask(reply, stored)
	}
	if err != nil {
		_ = reply.Body.Close()
		return nil, fmt.Errorf("it was sent, but the reply could not be checked for credentials: %w", err)
	}
	return reply, nil
}

func (t transmission) takeTokens(reply *http.Response, swapped vault.Swapped) error {
	x := t.x
	// At any other host, nobody was asked whose credential it is.
	if len(swapped) == 0 && x.facts.Credentials.Foreign != "" && !x.hasAccounts() {
		return nil
	}
	vouched := x.facts.Standing == flow.ServiceHost
	if link := reply.Header.Get("Location"); link != "" && (vouched || len(swapped) > 0) {
		t.Vault.NoteLink(link)
	}
	issue := t.Vault.IssueIn(x.request, swapped, vouched, reply)
	if issue == nil || !hasContent(reply) {
		return nil
	}
	if len(swapped) == 0 {
		noteTokens(reply, issue)
		x.onlyToken = issue.OnlyToken
		return nil
	}
	if reply.StatusCode == http.StatusPartialContent {
		return errors.New("it is only a part of a token")
	}
	if err := decode(reply); err != nil {
		return err
	}
	content, err := io.ReadAll(io.LimitReader(reply.Body, maxIssue+1))
	if err != nil {
		return err
	}
	if len(content) > maxIssue {
		return fmt.Errorf("it is %w: the limit is %d MiB", flow.ErrTooLarge, maxIssue>>20)
	}
	if content, err = issue.Read(content); err != nil {
		return err
	}
	x.onlyToken = issue.OnlyToken
	reply.Body = readCloser{bytes.NewReader(content), reply.Body.Close}
	reply.ContentLength = int64(len(content))
	reply.Header.Set("Content-Length", strconv.Itoa(len(content)))
	return nil
}

// noteTokens shows issue a reply that passes byte for byte. A token that is missed here counts as a stranger's.
func noteTokens(reply *http.Response, issue *vault.Issue) {
	raw, seen := reply.Body, new(bytes.Buffer)
	peeked := *reply
	peeked.Header, peeked.Body = reply.Header.Clone(), io.NopCloser(io.TeeReader(io.LimitReader(raw, maxIssue), seen))
	if decode(&peeked) == nil {
		if content, err := io.ReadAll(io.LimitReader(peeked.Body, maxIssue)); err == nil {
			_, _ = issue.Read(content) // with nothing to mint, it changes nothing
		}
		_ = peeked.Body.Close()
	}
	reply.Body = readCloser{io.MultiReader(seen, raw), raw.Close}
}

// mask hides real credentials that a server echoes, as error messages and redirects do.
func (g *Gate) mask(reply *http.Response, asSent bool) error {
	g.Vault.MaskHeader(reply.Header)
	if !hasContent(reply) {
		return nil
	}
	if !asSent {
		if err := decode(reply); err != nil {
			return err
		}
	}
	raw := reply.Body
	reply.Body = readCloser{g.Vault.Mask(raw), func() error {
		err := raw.Close()
		g.Vault.MaskHeader(reply.Trailer)
		return err
	}}
	return nil
}
