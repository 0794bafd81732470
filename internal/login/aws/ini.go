package aws

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"drawbar/internal/discover/host"
)

// A section is one of an AWS file's. A nested key is written "s3.addressing_style".
type section map[string]string

// readSections lists what a file holds, which the SDK has no call for. It reads as the SDK does.
func readSections(path string) (map[string]section, error) {
	data, err := host.ReadOpened(os.OpenFile(path, host.ReadFlags, 0))
	switch {
	case host.Missing(err):
		return nil, nil
	case err == nil && (bytes.HasPrefix(data, []byte("\ufeff")) || bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})):
		err = errors.New("it begins with a byte order mark, which AWS's tools do not read; save it as plain UTF-8")
	}
	if err != nil {
		return nil, fmt.Errorf("read %q: %w", path, err)
	}

	sections, current, parent := map[string]section{}, section{}, ""
	for line := range strings.Lines(string(data)) {
		text := strings.TrimSpace(line)
		if text == "" || text[0] == '#' || text[0] == ';' {
			continue
		}
		if heading, ok := strings.CutPrefix(text, "["); ok {
			heading, _, _ = strings.Cut(heading, "]")
			heading = strings.Join(strings.Fields(heading), " ")
			if sections[heading] == nil {
				sections[heading] = section{}
			}
			current, parent = sections[heading], ""
			continue
		}
		switch key, value, ok := cutProperty(text); {
		case !ok:
		case parent != "" && (line[0] == ' ' || line[0] == '\t'):
			current[parent+"."+key] = value
		case value == "":
			parent = key
		default:
			current[key], parent = value, ""
		}
	}
	return sections, nil
}

func cutProperty(text string) (key, value string, ok bool) {
	for _, comment := range []string{" #", " ;", "\t#", "\t;"} {
		text, _, _ = strings.Cut(text, comment)
	}
	at := strings.IndexAny(text, "=:")
	if at < 0 {
		return "", "", false
	}
	value = strings.TrimSpace(text[at+1:])
	if len(value) >= 2 && value[0] == value[len(value)-1] && (value[0] == '"' || value[0] == '\'') {
		value = value[1 : len(value)-1]
	}
	return strings.ToLower(strings.TrimSpace(text[:at])), value, true
}
