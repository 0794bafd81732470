// Package tokenizer turns text into a transformer's input ids, as a Hugging
// Face tokenizer.json describes. It gives the ids of the reference
// implementation: version 0.23 of the tokenizers library, which transformers 5
// uses. What it cannot reproduce, Load refuses. The file's truncation and
// padding are not applied: both are the caller's choice.
//
// The cost is linear in the length of the text, but for BPE's heap, which adds
// the logarithm of the length of a word.
package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// A Token is one id, and the bytes of the text that it stands for. Tokens that
// share a character share its bytes, and white space that is part of a token
// is within its range.
type Token struct {
	ID         int32
	Start, End int
}

// A Tokenizer is safe for concurrent use.
type Tokenizer struct {
	raw, normalized addedTokens // found before and after normalising
	normalize       normalizer
	split           splitter
	model           model
	frame           frame
	pad             int32
}

type file struct {
	AddedTokens   []addedToken    `json:"added_tokens"`
	Normalizer    *normalizerSpec `json:"normalizer"`
	PreTokenizer  *splitterSpec   `json:"pre_tokenizer"`
	Model         *modelSpec      `json:"model"`
	PostProcessor *frameSpec      `json:"post_processor"`
	Padding       *struct {
		ID int32 `json:"pad_id"`
	} `json:"padding"`
}

// Load reads the contents of a tokenizer.json.
func Load(tokenizerJSON []byte) (*Tokenizer, error) {
	t, err := load(tokenizerJSON)
	if err != nil {
		return nil, fmt.Errorf("load tokenizer: %w", err)
	}
	return t, nil
}

func load(data []byte) (t *Tokenizer, err error) {
	var f file
	if err := json.Unmarshal(data, &f); err != nil {
		return nil, err
	}
	if f.Model == nil {
		return nil, errors.New("the file names no model")
	}
	t = new(Tokenizer)
	if t.normalize, err = f.Normalizer.build(); err != nil {
		return nil, err
	}
	if t.split, err = f.PreTokenizer.build(); err != nil {
		return nil, err
	}
	if t.frame, err = f.PostProcessor.build(); err != nil {
		return nil, err
	}
	if t.model, err = f.Model.build(); err != nil {
		return nil, err
	}
	added := number(f.AddedTokens, t.model)
	if err := t.add(added); err != nil {
		return nil, err
	}
	if t.pad = padID(added, t.model); f.Padding != nil {
		t.pad = f.Padding.ID
	}
	return t, nil
}

func padID(added []addedToken, m model) int32 {
	for _, name := range []string{"[PAD]", "<pad>"} {
		if i := slices.IndexFunc(added, func(a addedToken) bool { return a.Content == name }); i >= 0 {
			return added[i].id
		}
		if id, ok := m.id(name); ok {
			return id
		}
	}
	return 0
}

// Encode returns the tokens of text, which must be under 2 GiB, without those
// that Wrap adds. As in the reference, text that spells a special token, such
// as "[SEP]", gives that token. A byte that is not UTF-8 reads as U+FFFD.
func (t *Tokenizer) Encode(text string) []Token {
	out := make([]Token, 0, len(text)/3)
	added := func(token Token) { out = append(out, token) }
	word := func(word []char) { out = t.model.encode(out, word) }
	t.raw.cut(decode(text), added, func(part []char) {
		t.normalized.cut(t.normalize(part), added, func(part []char) {
			t.split(part, word)
		})
	})
	return out
}

// Wrap returns a new slice with ids between the special tokens that the model
// expects around one sequence. len(Wrap(nil)) is the room that those take.
func (t *Tokenizer) Wrap(ids []int32) []int32 {
	return slices.Concat(t.frame.before, ids, t.frame.after)
}

// Pad returns the id that fills the short rows of a batch: the one that the
// file pads with, else that of "[PAD]" or "<pad>", else 0.
func (t *Tokenizer) Pad() int32 { return t.pad }

func unsupported(component, name string) error {
	return fmt.Errorf("%s %q is not supported", component, name)
}

func buildAll[Spec, Step any](specs []Spec, build func(Spec) (Step, error)) (steps []Step, err error) {
	steps = make([]Step, len(specs))
	for i, spec := range specs {
		if steps[i], err = build(spec); err != nil {
			return nil, err
		}
	}
	return steps, nil
}
