package marks

import (
	"strings"
	"testing"
)

func FuzzAMarkIsReadBackAfterAnySoundFile(f *testing.F) {
	f.Add(string(line(key{2}, Mark{Private: "b"})), "a page\n\"")
	f.Add("[\"00\",\"\",\"\"]\n", "x")
	f.Fuzz(func(t *testing.T, earlier, source string) {
		earlier, source = earlier[:strings.LastIndexByte(earlier, '\n')+1], "of "+strings.ToValidUTF8(source, "")
		k := key{0xfe, 0xed, 0xfa, 0xce}
		data, l := append([]byte(header+earlier), line(k, Mark{Untrusted: source})...), log{marks: map[key]Mark{}}
		if err := l.parse(data); err != nil {
			if earlier == "" || !strings.Contains(err.Error(), "is damaged") {
				t.Error(err)
			}
		} else if l.marks[k].Untrusted != source || l.size != int64(len(data)) {
			t.Errorf("read %d of %d bytes, and %+v", l.size, len(data), l.marks[k])
		}
	})
}
