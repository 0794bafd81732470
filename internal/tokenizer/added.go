package tokenizer

import (
	"fmt"
	"unicode"
)

// An addedToken is found in the text before the model sees it.
type addedToken struct {
	Content    string `json:"content"`
	SingleWord bool   `json:"single_word"`
	LStrip     bool   `json:"lstrip"`
	RStrip     bool   `json:"rstrip"`
	Normalized bool   `json:"normalized"`

	id int32
}

type addedTokens struct {
	contents trie // ids are indexes of tokens
	tokens   []addedToken
}

// number gives out ids as the reference does, which is whatever ids the file
// states: the model's own, or else the next after its vocabulary.
func number(listed []addedToken, m model) (tokens []addedToken) {
	places, next := map[string]int{}, int32(m.size())
	for _, token := range listed {
		if i, again := places[token.Content]; again {
			token.id = tokens[i].id
			tokens[i] = token
		} else if token.Content != "" {
			var known bool
			if token.id, known = m.id(token.Content); !known {
				token.id = next
				next++
			}
			places[token.Content] = len(tokens)
			tokens = append(tokens, token)
		}
	}
	return tokens
}

func (t *Tokenizer) add(tokens []addedToken) error {
	for _, token := range tokens {
		if token.SingleWord {
			return fmt.Errorf("added token %q: single_word is not supported", token.Content)
		}
		set, content := &t.raw, token.Content
		if token.Normalized {
			set, content = &t.normalized, string(toUTF8(t.normalize(decode(content))))
		}
		if _, taken := set.contents.id(content); taken || content == "" {
			return fmt.Errorf("added token %q is normalised to nothing, or to the same as another", token.Content)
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
		found(tokenOf(token.id, []char{text[start], text[end-1]}))
		done = end
	}
	if done < len(text) {
		between(text[done:])
	}
}
