package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFile is the size of the largest file that is read.
const MaxFile = 64 << 20

// ReadFlags opens a file for [ReadOpened] without waiting on a FIFO.
const ReadFlags = os.O_RDONLY | syscall.O_NONBLOCK

// ReadOpened reads and closes a regular file that was just opened with [ReadFlags].
func ReadOpened(file *os.File, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > MaxFile:
		return nil, fmt.Errorf("larger than %d MiB", MaxFile>>20)
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = content.ReadFrom(io.LimitReader(file, MaxFile))
	return content.Bytes(), err
}

// ReadText returns a text file as UTF-8 with no byte order mark.
func ReadText(path string) ([]byte, error) {
	data, err := ReadOpened(os.OpenFile(path, ReadFlags, 0))
	if err != nil || len(data) == 0 || data[0] < utf8.RuneSelf {
		return data, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

// Missing reports whether err only says that there is no such file.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// DecodeJSON reads JSON that may have comments and trailing commas. An empty
// file leaves value alone. Errors quote nothing from the file, which may hold secrets.
func DecodeJSON(data []byte, value any) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	if !json.Valid(data) {
		// The lenient parser recurses without a limit.
		if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxBrackets {
			return errors.New("not valid JSON")
		}
		var err error
		if data, err = hujson.Standardize(append(bytes.Clone(data), '\n')); err != nil {
			var line int
			_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &line)
			return fmt.Errorf("not valid JSON at line %d", line)
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(value)
}

const maxBrackets = 10_000

// DecodeTOML is [DecodeJSON] for TOML.
func DecodeTOML(data []byte, value any) error {
	err := toml.Unmarshal(data, value)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return fmt.Errorf("not valid TOML at line %d", line)
	}
	return err
}

// Load reads the file at path into value. A missing file leaves value alone.
func Load(path string, decode func([]byte, any) error, value any) error {
	data, err := ReadText(path)
	if err == nil {
		err = decode(data, value)
	}
	if err != nil && !Missing(err) {
		return fmt.Errorf("read %q: %w", path, err)
	}
	return nil
}
