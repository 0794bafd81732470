package git

import (
	"errors"
	"fmt"
	"strings"

	"drawbar/internal/body"
	"drawbar/internal/flow"
	"drawbar/internal/service/git/pktline"
)

// inspectFetch reads one packet: enough to name the command, and to show that
// the body is not JSON meant for a REST route with a name like git's.
func inspectFetch(r *flow.Request, repo repository) flow.Operation {
	line, err := firstLine(r.Body)
	if err != nil {
		return repo.unread(flow.Destructive, requestLine(r), fmt.Errorf("read the fetch request: %w", err))
	}
	switch word, _, _ := strings.Cut(line, " "); word {
	case "command=ls-refs":
		return repo.operation(flow.Read, "list the refs of "+repo.name)
	case "", "want", "argument", "command=fetch", "command=object-info", "command=bundle-uri":
		return repo.operation(flow.Read, "fetch from "+repo.name)
	}
	return repo.operation(flow.Write, "send the unknown git command "+shown(line)+" to "+repo.name)
}

// firstLine returns "" for the lone flush that git sends ahead of a large request.
func firstLine(content flow.Body) (string, error) {
	stream, err := content.Open()
	if err != nil {
		return "", err
	}
	defer stream.Close()
	kind, payload, err := pktline.NewReader(stream).Next()
	line := strings.TrimSuffix(string(payload), "\n")
	switch {
	case err != nil:
		return "", body.CutShort(err)
	case kind == pktline.Flush:
		return "", expectEnd(stream)
	case line == "" || line[0] == ' ':
		return "", errors.New("it starts with no command")
	}
	return line, nil
}
