package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"

	"drawbar/internal/flow"
	"drawbar/internal/statefile"
)

// AllowHost adds host to the network.allow list that counts for src's workspace.
// Every other character of the file stays as it is, comments included.
func AllowHost(src Source, host flow.HostPattern) error {
	if err := allowHost(src, host); err != nil {
		return fmt.Errorf("save to the settings: %w", err)
	}
	return nil
}

func allowHost(src Source, host flow.HostPattern) error {
	path, err := filepath.EvalSymlinks(src.File) // a link into the user's dotfiles stays a link
	if errors.Is(err, fs.ErrNotExist) {
		path, err = src.File, os.MkdirAll(filepath.Dir(src.File), 0o700)
	}
	if err != nil {
		return err
	}
	// Two runs may save at once. The file itself is about to be replaced, so its folder holds the lock.
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}

	var text []byte
	mode := fs.FileMode(0o600)
	if info, err := os.Lstat(path); err == nil {
		if text, err = readText(path); err != nil {
			return err
		}
		mode = info.Mode().Perm()
	}
	before, err := loadText(src, text)
	if err != nil || slices.Contains(before.settings.Rules.Allow, host) {
		return err
	}
	edited := before.withAllowed(text, strconv.Quote(host.String()))
	if after, err := loadText(src, edited); err != nil || !slices.Contains(after.settings.Rules.Allow, host) {
		return fmt.Errorf("%s is laid out in a way that cannot be edited safely: add the host by hand", src.File)
	}
	if err := statefile.Write(path, edited); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

var (
	listOpening = regexp.MustCompile(`^[^\[]*\[(?:([ \t]*(?:#[^\n]*)?\r?\n)([ \t]*))?`)
	tableHeader = regexp.MustCompile(`^[ \t]*\][^\n]*\n?`)
	inlineTable = regexp.MustCompile(`^[ \t]*=[ \t]*\{`)
)

func (l *loader) withAllowed(text []byte, item string) []byte {
	newline := "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		newline = "\r\n"
	}
	if len(text) > 0 && text[len(text)-1] != '\n' {
		text = slices.Concat(text, []byte(newline))
	}
	insert := func(at int, addition string) []byte { return slices.Concat(text[:at], []byte(addition), text[at:]) }

	if list := l.allowList; list != nil {
		opening := listOpening.FindSubmatch(text[list.keyEnd:])
		switch {
		case opening == nil:
			return text
		case opening[1] != nil: // one item a line
			item += "," + newline + string(opening[2])
		case len(list.items) > 0:
			item += ", "
		}
		return insert(list.keyEnd+len(opening[0]), item)
	}

	setting, network := "allow = ["+item+"]", l.root.byKey["network"]
	if network != nil {
		if header := tableHeader.Find(text[network.keyEnd:]); header != nil {
			return insert(network.keyEnd+len(header), setting+newline)
		}
		if opening := inlineTable.Find(text[network.keyEnd:]); opening != nil {
			if len(network.items) > 0 {
				setting += ","
			}
			return insert(network.keyEnd+len(opening), " "+setting)
		}
		// What is left is a dotted key, or the header of a table below [network].
		if start := bytes.LastIndexByte(text[:network.keyEnd], '\n') + 1; !bytes.Contains(text[start:network.keyEnd], []byte("[")) {
			return insert(start, "network."+setting+newline)
		}
	}
	if len(text) > 0 {
		text = slices.Concat(text, []byte(newline))
	}
	return insert(len(text), "[network]"+newline+setting+newline)
}
