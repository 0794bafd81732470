package tokenizer

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

var awkwardTexts = []string{
	"", " ", "  two  spaces \t\r\n\r\n", "I'll say it's 'S we've'd they're don't I'm", "if (a->b != 0x1F) { return $x[10]; }",
	"[CLS] a[SEP]b [MASK] [mask] <s></s> <mask>  <mask>x <unk><pad> <extra_id_7> <b> \n x |||IP_ADDRESS||| [unused3] <0x41> ▁ ▁▁x ##ing",
	"Ça coûte 3½ € à İstanbul, Straße ẞ ǅ ﬁn Ⅻ ① ＡＢＣ ｶﾞ ™ … ¨", "e\u0301 a\u0323\u0302 a\u0302\u0323 \u0301 \u0344 \u212b \U00010041\u0301",
	"ΟΔΟΣ οδός Ёлка й", "今天天气很好。 こんにちは、ガラス", "안녕하세요 \u1112\u1161\u11ab", "مرحبًا بالعالم \u0600١٢ שָׁלוֹם", "क़िला क्षत्रिय ো ொ สวัสดีครับ น้ำ ཀཱི",
	"👩\u200d💻 👍🏽 🇫🇷🇩 ❤\ufe0f 1\ufe0f\u20e3", "\x00\x01a\x7f\u0085\u00a0\u00ad\u200b\u2028\u202e\u3000\ufeff\ufffd\ue000\U000e0041\x1c\v\f\u180e",
}

// numbered writes a vocabulary in which each entry's id is its place.
func numbered(entries ...string) string {
	vocab := map[string]int{}
	for id, entry := range entries {
		vocab[entry] = id
	}
	data, _ := json.Marshal(vocab)
	return string(data)
}

// charsMapOf compiles a map from single ASCII characters.
func charsMapOf(pairs map[byte]string) string {
	units, replacements := make([]uint32, 512), ""
	units[0] = 128 << 10
	for key, replacement := range pairs {
		at := 128 ^ uint32(key)
		units[at] = 256<<10 | 1<<8 | uint32(key)
		units[at^256] = 1<<31 | uint32(len(replacements))
		replacements += replacement + "\x00"
	}
	data, _ := binary.Append(nil, binary.LittleEndian, append([]uint32{512 * 4}, units...))
	return base64.StdEncoding.EncodeToString(append(data, replacements...))
}

var (
	bertEntries = strings.Fields("[UNK] [PAD] [CLS] [SEP] un ##do ##ne undo cafe , 中 a ##a")
	tinyBERT    = `{
		"truncation": {"max_length": 2},
		"added_tokens": [{"content": "[SEP]"}, {"content": "Café au", "normalized": true}],
		"normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "lowercase": true},
		"pre_tokenizer": {"type": "BertPreTokenizer"},
		"post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
		"model": {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 6, "vocab": ` + numbered(bertEntries...) + `}}`

	robertaEntries = strings.Fields("<s> <pad> </s> a b s ' 1 Ġ Ċ Ã © bb ab aa Ġa 's Ã© ĠĠ")
	tinyRoBERTa    = `{
		"added_tokens": [{"content": "<mask>", "lstrip": true}, {"content": "<m"}, {"content": "<r>", "rstrip": true}],
		"normalizer": {"type": "NFC"},
		"pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
		"post_processor": {"type": "Sequence", "processors": [{"type": "ByteLevel"}, {"type": "RobertaProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]}]},
		"model": {"merges": ["b b", "a b", "a a", "Ġ a", "' s", "Ã ©", "Ġ Ġ"], "vocab": ` + numbered(robertaEntries...) + `}}`

	mmbertEntries = strings.Fields("<unk> ▁ a ▁a <0xC3> <0xA9>")
	tinyMMBERT    = `{
		"padding": {"pad_id": 5, "strategy": {"Fixed": 9}},
		"normalizer": {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
		"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": true},
		"model": {"type": "BPE", "unk_token": "<unk>", "fuse_unk": true, "byte_fallback": true, "merges": [["▁", "a"]], "vocab": ` + numbered(mmbertEntries...) + `}}`

	debertaEntries = strings.Fields("[PAD] [UNK] ▁ a b c ▁ab bc aa")
	tinyDeBERTa    = `{
		"normalizer": {"type": "Sequence", "normalizers": [
			{"type": "Strip", "strip_left": true, "strip_right": true},
			{"type": "Precompiled", "precompiled_charsmap": "` + charsMapOf(map[byte]string{'\n': " ", '\x01': "", 'X': "bc"}) + `"},
			{"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}]},
		"pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "Metaspace", "replacement": "▁"}]},
		"post_processor": {"type": "TemplateProcessing", "single": [{"Sequence": {"id": "A"}}, {"SpecialToken": {"id": "end"}}], "special_tokens": {"end": {"ids": [7, 8]}}},
		"model": {"type": "Unigram", "unk_id": 1, "vocab": [["[PAD]", 0], ["[UNK]", 0], ["▁", -1], ["a", -2], ["b", -2], ["c", -9], ["▁ab", -1], ["bc", -2], ["aa", -3]]}}`

	families = map[string]string{"BERT": tinyBERT, "RoBERTa": tinyRoBERTa, "mmBERT": tinyMMBERT, "DeBERTa": tinyDeBERTa}
)

func mustLoad(t testing.TB, file string) *Tokenizer {
	t.Helper()
	tokenizer, err := Load([]byte(file))
	if err != nil {
		t.Fatal(err)
	}
	return tokenizer
}

func ids(tokens []Token) (ids []int32) {
	for _, token := range tokens {
		ids = append(ids, token.ID)
	}
	return ids
}

// check wants each token as its entry, and in brackets the text that it stands for, if that differs.
func check(t *testing.T, file string, entries []string, cases map[string]string) {
	t.Helper()
	tokenizer := mustLoad(t, file)
	for text, want := range cases {
		var got []string
		for _, token := range tokenizer.Encode(text) {
			shown := entries[token.ID]
			if from := text[token.Start:token.End]; from != shown {
				shown += "(" + from + ")"
			}
			got = append(got, shown)
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestWordPieceTakesTheLongestEntries(t *testing.T) {
	check(t, tinyBERT, append(bertEntries, "+cafe au"), map[string]string{
		"":               "",
		"Undone, CAFÉ":   "undo(Undo) ##ne(ne) , cafe(CAFÉ)",
		"undox a":        "[UNK](undox) a",
		"a中a":            "a 中 a",
		"u\u200bn\xff\n": "un(u\u200bn)",
		"aaaaaaa aa":     "[UNK](aaaaaaa) a ##a(a)",
		"a[SEP]a [sep]":  "a [SEP] a [UNK]([) [UNK](sep) [UNK](])",
		"CAFE\tAU":       "+cafe au(CAFE\tAU)",
	})
}

func TestByteLevelBPEMergesByRank(t *testing.T) {
	check(t, tinyRoBERTa, append(robertaEntries, "<mask>", "<m", "<r>"), map[string]string{
		"abb":           "a bb",
		"aaa":           "aa a",
		"a's1":          "a 's 1",
		"a   a\n":       "a ĠĠ(  ) Ġa( a) Ċ(\n)",
		"e\u0301":       "Ã©(e\u0301)",
		"a  <mask><ma":  "a <mask>(  <mask>) <m a",
		"<r> \n<mask>a": "<r>(<r> \n) <mask> a",
	})
}

func TestBPESpellsUnknownCharactersInBytes(t *testing.T) {
	check(t, tinyMMBERT, mmbertEntries, map[string]string{
		"a  a":  "▁a(a) ▁( ) ▁a( a)",
		"aé":    "▁a(a) <0xC3>(é) <0xA9>(é)",
		"a中文a中": "▁a(a) <unk>(中文) a <unk>(中)",
	})
}

func TestUnigramTakesTheBestSum(t *testing.T) {
	check(t, tinyDeBERTa, debertaEntries, map[string]string{
		"ab abc":          "▁ab(ab) ▁( ) a bc",
		" aaa ":           "▁(a) a aa",
		"ab\n\n\na\x01b":  "▁ab(ab) ▁ab(\na\x01b)",
		"ab中文X":           "▁ab(ab) [UNK](中文) bc(X)",
		"abX\u0301":       "▁ab(ab) bc(X\u0301)",
		"abX\u0301\u20d7": "▁ab(ab) bc(X) [UNK](\u0301\u20d7)",
	})
}

func TestNormalFormsAreThoseOfUnicode9WithNoLimitOnMarks(t *testing.T) {
	acutes := strings.Repeat("\u0301", 40)
	for _, c := range []struct{ form, text, want string }{
		{"NFC", "a\u0302\u0323 \u1112\u1161\u11ab", "\u1ead \ud55c"},
		{"NFC", "a" + acutes + "\u0323", "\u1ea1" + acutes},
		{"NFC", "\U00010041\u0301", "\U00010041\u0301"},
		{"NFD", "\u1ead", "a\u0323\u0302"},
		{"NFKC", "ﬁ ㍻ \u32ff", "fi 平成 \u32ff"},
		{"NFKD", "ǆ", "dz\u030c"},
		{"Lowercase", "İΣ ĀāĂ", "i\u0307σ āāă"},
	} {
		normalize, err := (&normalizerSpec{Type: c.form}).build()
		if err != nil {
			t.Fatal(err)
		}
		if got := string(toUTF8(normalize(decode(c.text)))); got != c.want {
			t.Errorf("%s of %+q is %+q, want %+q", c.form, c.text, got, c.want)
		}
	}
}

func TestWrapAndPadFollowTheFile(t *testing.T) {
	for name, want := range map[string]string{"BERT": "[2 99 3] 1", "RoBERTa": "[0 99 2] 1", "mmBERT": "[99] 5", "DeBERTa": "[99 7 8] 0"} {
		tokenizer := mustLoad(t, families[name])
		if got := fmt.Sprint(tokenizer.Wrap([]int32{99}), tokenizer.Pad()); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestLoadNamesWhatItCannotReproduce(t *testing.T) {
	for _, c := range []struct{ file, old, new, want string }{
		{"<html>", "", "", "invalid character '<'"},
		{"{}", "", "", "names no model"},
		{tinyBERT, "BertNormalizer", "Nmt", `normalizer "Nmt" is not supported`},
		{tinyBERT, "BertPreTokenizer", "Digits", `pre-tokenizer "Digits" is not supported`},
		{tinyBERT, "BertProcessing", "Other", `post-processor "Other" is not supported`},
		{tinyBERT, `"unk_token": "[UNK]"`, `"unk_token": "?"`, `unk_token "?" is not in the vocabulary`},
		{tinyBERT, `"normalized"`, `"single_word"`, "single_word is not supported"},
		{tinyBERT, "Café au", `\u0301`, "normalised to nothing"},
		{tinyRoBERTa, `"b b"`, `"b a"`, `"ba" is not in the vocabulary`},
		{tinyRoBERTa, `"b b"`, `"b"`, "not a pair"},
		{tinyRoBERTa, `"merges"`, `"dropout": 0.1, "merges"`, "dropout"},
		{tinyMMBERT, `"BPE"`, `"WordLevel"`, `model "WordLevel" is not supported`},
		{tinyMMBERT, "always", "often", `prepend_scheme "often" is not supported`},
		{tinyDeBERTa, `{"type": "Metaspace",`, `{"type": "Punctuation"}, {"type": "Metaspace", "prepend_scheme": "first",`, `"first" after another`},
		{tinyDeBERTa, " {2,}", `\\w+`, `regular expression "\\w+" is not supported`},
		{tinyDeBERTa, `map": "AA`, `map": "//`, "damaged precompiled_charsmap"},
		{tinyDeBERTa, `"unk_id": 1`, `"unk_id": 9`, "unk_id"},
		{tinyDeBERTa, `-9`, `"x"`, "entry 5"},
		{tinyDeBERTa, `"id": "A"`, `"id": "B"`, "exactly once"},
	} {
		if _, err := Load([]byte(strings.Replace(c.file, c.old, c.new, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s: got %v, want %s", c.new, err, c.want)
		}
	}
}

func FuzzTokensLieWithinTheText(f *testing.F) {
	for _, text := range awkwardTexts {
		f.Add(text)
	}
	var tokenizers []*Tokenizer
	for _, file := range families {
		tokenizers = append(tokenizers, mustLoad(f, file))
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, tokenizer := range tokenizers {
			tokens := tokenizer.Encode(text)
			for _, token := range tokens {
				if token.ID < 0 || token.Start < 0 || token.Start >= token.End || token.End > len(text) {
					t.Fatalf("%q has token %v", text, token)
				}
			}
			if valid := string([]rune(text)); !slices.Equal(ids(tokens), ids(tokenizer.Encode(valid))) {
				t.Fatalf("%q and %q differ", text, valid)
			}
		}
	})
}

func FuzzWhatLoadsEncodes(f *testing.F) {
	for _, file := range families {
		f.Add([]byte(file))
	}
	f.Fuzz(func(_ *testing.T, file []byte) {
		if tokenizer, err := Load(file); err == nil {
			tokenizer.Wrap(ids(tokenizer.Encode(strings.Join(awkwardTexts, "ab"))))
		}
	})
}

// Bytes a second should stay level from the small size to the large.
func BenchmarkEncode(b *testing.B) {
	units := map[string]string{"words": "undone, ab's abc ", "one word": "a", "spaces": " ", "marks": "\u0301\u0323", "flags": "🇫", "joiners": "👩\u200d"}
	for family, file := range families {
		tokenizer := mustLoad(b, file)
		for name, unit := range units {
			for _, size := range []int{8 << 10, 1 << 20} {
				text := strings.Repeat(unit, size/len(unit))
				b.Run(fmt.Sprintf("%s/%s/%d", family, name, size), func(b *testing.B) {
					b.SetBytes(int64(len(text)))
					for b.Loop() {
						tokenizer.Encode(text)
					}
				})
			}
		}
	}
}
