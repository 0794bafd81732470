package tokenizer

import (
	"errors"
	"fmt"
)

// A frame is the special tokens around one sequence.
type frame struct{ before, after []int32 }

// A frameSpec is what tokenizer.json calls a post-processor.
type frameSpec struct {
	Type       string       `json:"type"`
	Processors []*frameSpec `json:"processors"`

	CLS [2]any `json:"cls"` // text and id
	SEP [2]any `json:"sep"`

	Single []struct {
		SpecialToken, Sequence *struct{ ID string }
	} `json:"single"`
	SpecialTokens map[string]struct{ IDs []int32 } `json:"special_tokens"`
}

func (s *frameSpec) build() (frame, error) {
	if s == nil {
		return frame{}, nil
	}
	switch s.Type {
	case "ByteLevel": // changes offsets only
		return frame{}, nil
	case "BertProcessing", "RobertaProcessing":
		cls, hasCLS := s.CLS[1].(float64)
		sep, hasSEP := s.SEP[1].(float64)
		if !hasCLS || !hasSEP {
			return frame{}, fmt.Errorf("post-processor %q has no id for cls or sep", s.Type)
		}
		return frame{[]int32{int32(cls)}, []int32{int32(sep)}}, nil
	case "TemplateProcessing":
		return s.template()
	case "Sequence":
		return s.sequence()
	}
	return frame{}, unsupported("post-processor", s.Type)
}

func (s *frameSpec) sequence() (frame, error) {
	var only frame
	for _, step := range s.Processors {
		f, err := step.build()
		switch {
		case err != nil:
			return frame{}, err
		case f.empty():
		case only.empty():
			only = f
		default:
			return frame{}, errors.New("several post-processors that add tokens are not supported")
		}
	}
	return only, nil
}

func (f frame) empty() bool { return len(f.before)+len(f.after) == 0 }

func (s *frameSpec) template() (f frame, err error) {
	side, sequences := &f.before, ""
	for _, piece := range s.Single {
		switch {
		case piece.Sequence != nil:
			side = &f.after
			sequences += piece.Sequence.ID
		case piece.SpecialToken != nil:
			special, ok := s.SpecialTokens[piece.SpecialToken.ID]
			if !ok {
				return frame{}, fmt.Errorf("the post-processor's template has no id for %q", piece.SpecialToken.ID)
			}
			*side = append(*side, special.IDs...)
		}
	}
	if sequences != "A" {
		return frame{}, errors.New("the post-processor's template does not hold the sequence exactly once")
	}
	return f, nil
}
