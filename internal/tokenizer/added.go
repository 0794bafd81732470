package tokenizer

import (
	"fmt"
	"unicode"
)

// An addedToken is found in the text before the model sees it.
type addedToken struct {
	ID         int32  `json:"id"`
	Content    string `json:"content"`
	SingleWord bool   `json:"single_word"`
	LStrip     bool   `json:"lstrip"`
	RStrip     bool   `json:"rstrip"`
	Normalized bool   `json:"normalized"`
}

type addedTokens struct {
	contents trie // ids are indexes of tokens
	tokens   []addedToken
}

func (t *Tokenizer) add(tokens []addedToken) error {
	next := int32(t.model.size())
	for _, token := range tokens {
		// The reference numbers added tokens itself, whatever the file says.
		id, known := t.model.id(token.Content)
		if !known {
			id = next
			next++
		}
		if id != token.ID {
			return fmt.Errorf("added token %q has id %d, but the vocabulary makes it %d", token.Content, token.ID, id)
		}
		if token.SingleWord {
			return fmt.Errorf("added token %q: single_word is not supported", token.Content)
		}
		set, content := &t.raw, token.Content
		if token.Normalized {
			set, content = &t.normalized, string(appendUTF8(nil, t.normalize(decode(content))))
		}
		if _, taken := set.contents.id(content); taken || content == "" {
			return fmt.Errorf("added token %q is empty or the same as another", token.Content)
		}
		set.contents.put(content, int32(len(set.tokens)))
		set.tokens = append(set.tokens, token)
	}
	return nil
}

// cut passes on, in order, the added tokens in text and the parts between them.
// The leftmost token wins, and then the longest.
func (a *addedTokens) cut(text []char, found func(Token), between func([]char)) {
	done := 0
	for at := 0; at < len(text) && len(a.tokens) > 0; {
		index, length := a.contents.longest(node{}, text[at:])
		if length == 0 {
			at++
			continue
		}
		token, start, end := a.tokens[index], at, at+length
		at = end
		for token.LStrip && start > done && unicode.IsSpace(text[start-1].r) {
			start--
		}
		if done < start {
			between(text[done:start])
		}
		if token.RStrip {
			for end = max(end, done); end < len(text) && unicode.IsSpace(text[end].r); {
				end++
			}
		}
		found(tokenOf(token.ID, []char{text[start], text[end-1]}))
		done = end
	}
	if done < len(text) {
		between(text[done:])
	}
}
