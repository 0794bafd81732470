package marks

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"drawbar/internal/statefile"
)

// A file starts with this line. Each other line is a JSON array: the key, and the two sources.
const (
	format = "drawbar marks "
	header = format + "1\n"
)

// A log is one file, which only grows. The store's lock is held for all but current.
type log struct {
	path  string
	file  *os.File    // held open, so that no other file can take its inode; nil if there is none
	seen  fs.FileInfo // when it was last read
	size  int64       // of its whole lines
	marks map[key]Mark
	err   error // why it could not be read
}

// current reports whether the file is as it was when it was last read.
func (l *log) current() bool {
	info, err := os.Stat(l.path)
	if l.file == nil {
		return errors.Is(err, fs.ErrNotExist) && l.err == nil
	}
	return err == nil && os.SameFile(info, l.seen) && info.Size() == l.seen.Size() && info.ModTime().Equal(l.seen.ModTime())
}

func (l *log) read() error {
	if !l.current() {
		l.err = l.readMore()
	}
	return l.err
}

func (l *log) readMore() error {
	info, err := os.Stat(l.path)
	if l.file != nil && (err != nil || l.err != nil || !os.SameFile(info, l.seen) || info.Size() < l.size) {
		l.file.Close()
		*l = log{path: l.path}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if l.file == nil {
		if l.file, err = os.OpenFile(l.path, os.O_RDWR, 0); err != nil {
			return err
		}
		l.marks = map[key]Mark{}
	}
	if l.seen = info; info.Size() > MaxFile {
		return l.damaged("it is larger than Drawbar makes it")
	}
	data := make([]byte, info.Size()-l.size)
	if _, err := io.ReadFull(io.NewSectionReader(l.file, l.size, int64(len(data))), data); err != nil {
		return err
	}
	return l.parse(data)
}

func (l *log) parse(data []byte) error {
	if l.size == 0 {
		rest, ok := bytes.CutPrefix(data, []byte(header))
		if !ok && bytes.HasPrefix(data, []byte(format)) {
			return fmt.Errorf("%s is in another format than version 1\nhint: use the version of Drawbar that wrote it", l.path)
		} else if !ok {
			return l.damaged("it has no heading")
		}
		data, l.size = rest, int64(len(header))
	}
	// A last line with no end is a write that failed. Its Put has not returned, or has told Err.
	for text := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var fields []string
		if json.Unmarshal(text, &fields) != nil || len(fields) != 3 {
			return l.damaged(fmt.Sprintf("the line at byte %d is no mark", l.size))
		}
		k, err := hex.DecodeString(fields[0])
		if err != nil || len(k) != len(key{}) {
			return l.damaged(fmt.Sprintf("the line at byte %d has no key", l.size))
		}
		l.marks[key(k)] = l.marks[key(k)].with(Mark{fields[1], fields[2]})
		l.size += int64(len(text))
	}
	return nil
}

func (l *log) damaged(why string) error {
	return fmt.Errorf("%s is damaged: %s\nhint: delete %s, and resume no earlier conversation of this workspace", l.path, why, filepath.Dir(l.path))
}

func line(k key, m Mark) []byte {
	text, _ := json.Marshal([]string{hex.EncodeToString(k[:]), m.Untrusted, m.Private}) // strings always encode
	return append(text, '\n')
}

// append does not wait for the disk: neither does an agent that saves its conversation.
func (l *log) append(line []byte) error {
	var err error
	if l.file == nil {
		err = statefile.Write(l.path, append([]byte(header), line...))
	} else if err = l.file.Truncate(l.size); err == nil { // drops an unfinished line
		_, err = l.file.WriteAt(line, l.size)
	}
	if err != nil {
		return err
	}
	l.err = l.readMore()
	return l.err
}
