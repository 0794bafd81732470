package llm

import (
	"bytes"
	"slices"
	"strconv"

	"drawbar/internal/llm/wire"
)

// A reading is how much of a value counts as text.
type reading int

const (
	proseOnly reading = iota // strings that could be a sentence, or that sit under a key for text
	blocks                   // also single words, but not an API's own types, ids and encoded media
	data                     // every string and key, since all of it came from outside
)

// Folded keys, by what a single word under them is.
var (
	textKeys = []string{
		"text", "content", "output", "stdout", "stderr", "logs", "error", "data",
		"title", "description", "context", "citedtext", "snippet",
	}
	structureKeys = []string{
		"type", "role", "id", "status", "ttl", "detail", "format", "mediatype", "mimetype",
		"tooluseid", "callid", "toolcallid", "fileid", "outcome",
	}
	mediaKeys     = []string{"data", "filedata", "imageurl", "url", "result", "bytes"}
	signatureKeys = []string{"signature", "thoughtsignature", "encryptedcontent", "encryptedindex", "encryptedstdout"}
)

// A gathering walks a value of unknown shape, and accounts for it.
type gathering struct {
	it      *Item
	how     reading
	dataKey string // what is under it is read as data
	strings []*wire.Value
	reads   []wire.Range
	edits   []edit // of the prose alone
	signed  bool   // some of the text sits beside a signature
	media   bool   // an image or file was passed over
}

func (g *gathering) gather(v *wire.Value) {
	if v != nil {
		g.walk(v, v.Name, false)
		g.it.Skip(v)
	}
}

// walk is given v's key, or that of its array, and whether its object says that it is text.
func (g *gathering) walk(v *wire.Value, key string, typedText bool) {
	if g.it.taken[v] {
		return
	}
	switch v.Kind() {
	case wire.String:
		g.text(v, key, typedText)
	case wire.Array:
		for _, element := range v.Children() {
			g.walk(element, key, typedText)
		}
	case wire.Object:
		g.object(v)
	}
}

func (g *gathering) object(v *wire.Value) {
	before, signed := len(g.reads), false
	typedText := v.Find("type").Text() == "text"
	for i, member := range v.Children() {
		key := member.Key.Inside()
		if prose := isProse(key.Of(g.it.raw)); prose || g.how == data && !slices.Contains(plainKeys, string(key.Of(g.it.raw))) {
			g.reads = append(g.reads, key)
			g.edits = append(g.edits, edit{key, Template("withheld-" + strconv.Itoa(i))})
		}
		signed = signed || slices.Contains(signatureKeys, member.Name) && member.Kind() == wire.String
		how := g.how
		if g.dataKey != "" && member.Name == g.dataKey {
			g.how = data
		}
		g.walk(member, member.Name, typedText)
		g.how = how
	}
	g.signed = g.signed || signed && len(g.reads) > before
}

// plainKeys frame a result or a schema, and would only break up its sentences.
var plainKeys = []string{"output", "error", "type", "properties", "description"}

func (g *gathering) text(v *wire.Value, key string, typedText bool) {
	raw := v.Inside().Of(g.it.raw)
	prose := isProse(raw)
	if !prose && g.how != data {
		encoded := key == "data" || key == "bytes" || len(raw) > 2048 || bytes.HasPrefix(raw, []byte("data:"))
		media := slices.Contains(mediaKeys, key) && encoded && !typedText || key == "fileid"
		if g.media = g.media || media; media || slices.Contains(structureKeys, key) || slices.Contains(signatureKeys, key) {
			return
		}
		prose = slices.Contains(textKeys, key)
	}
	if len(raw) == 0 || !prose && g.how == proseOnly {
		return
	}
	g.strings, g.reads = append(g.strings, v), append(g.reads, v.Inside())
	if prose {
		g.edits = append(g.edits, edit{v.Inside(), Hole})
	}
}

// isProse reports whether a raw string is more than one word of visible ASCII.
func isProse(raw []byte) bool {
	outsideWord := func(c byte) bool { return c <= ' ' || c > '~' }
	if slices.ContainsFunc(raw, outsideWord) {
		return true
	}
	// Some encoders escape the slashes and padding of base64.
	return bytes.IndexByte(raw, '\\') >= 0 && slices.ContainsFunc([]byte(wire.Unescape(raw)), outsideWord)
}
