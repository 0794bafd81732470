package tokenizer

import (
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A normalizer rewrites text. It may overwrite its argument.
type normalizer func([]char) []char

type normalizerSpec struct {
	Type string `json:"type"`

	CleanText    bool  `json:"clean_text"`
	Chinese      bool  `json:"handle_chinese_chars"`
	StripAccents *bool `json:"strip_accents"`
	Lowercase    bool  `json:"lowercase"`
}

func (s *normalizerSpec) build() (normalizer, error) {
	if s == nil {
		return func(text []char) []char { return text }, nil
	}
	if s.Type != "BertNormalizer" {
		return nil, unsupported("normalizer", s.Type)
	}
	strip := s.Lowercase
	if s.StripAccents != nil {
		strip = *s.StripAccents
	}
	return func(text []char) (out []char) {
		for _, c := range text {
			switch {
			case s.CleanText && (c.r == '\t' || c.r == '\n' || c.r == '\r'):
				out = append(out, c.as(' '))
			case s.CleanText && (c.r == unicode.ReplacementChar || unicode.In(c.r, unicode.Cc, unicode.Cf, unicode.Co)):
			case s.Chinese && unicode.Is(unicode.Ideographic, c.r):
				out = append(out, c.as(' '), c, c.as(' '))
			case strip && c.r > unicode.MaxASCII:
				for _, r := range norm.NFD.String(string(c.r)) {
					if !unicode.Is(unicode.Mn, r) {
						out = append(out, c.as(r))
					}
				}
			default:
				out = append(out, c)
			}
		}
		for i := 0; s.Lowercase && i < len(out); i++ {
			out[i].r = unicode.ToLower(out[i].r)
		}
		return out
	}, nil
}
