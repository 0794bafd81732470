package git

import (
	"bufio"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"

	"drawbar/internal/flow"
	"drawbar/internal/service/git/pack"
)

const (
	// maxDecoded keeps one layer of compression from multiplying the pack's own.
	// Clients encode only a push that fits their buffer, which is 1 MiB by default.
	maxDecoded = 32 << 20
	// maxDetailed is how many refs of one push have their commits and options listed.
	maxDetailed = 100
	// maxSkimmed is how many objects are read when only their subjects are wanted.
	maxSkimmed = 200
	// maxProbed is how many refs of one push the server is asked about.
	maxProbed = 16
)

var errDecoded = tooLarge("the push", "%d MiB when it has a Content-Encoding", maxDecoded>>20)

// A push is one request to git-receive-pack.
type push struct {
	*commandList
	repo      repository
	url       *url.URL
	isShallow map[pack.ID]bool
	packErr   error
	probed    int

	mu    sync.Mutex // the probes of different refs share the graph
	graph *pack.Graph
}

func inspectPush(r *flow.Request, rt route) []flow.Operation {
	p, err := readPush(r, rt.repo)
	switch {
	case err != nil:
		err = fmt.Errorf("read the push: %w", err)
		return []flow.Operation{rt.repo.unread(flow.Destructive, "push to unknown refs in "+rt.repo.name, err)}
	case len(p.commands) == 0 && rt.shared:
		return []flow.Operation{rt.repo.operation(flow.Write, requestLine(r))}
	case len(p.commands) == 0:
		return []flow.Operation{rt.repo.operation(flow.Read, "check access for a push to "+rt.repo.name)}
	}
	ops := make([]flow.Operation, len(p.commands))
	for i, c := range p.commands {
		ops[i] = (&update{push: p, command: c, detailed: i < maxDetailed}).judge()
	}
	return ops
}

func openPush(r *flow.Request) (io.Reader, io.Closer, error) {
	body, err := r.Body.Open()
	if err != nil {
		return nil, nil, err
	}
	var stream io.Reader = body
	if len(r.Header["Content-Encoding"]) > 0 {
		stream = &cappedReader{source: body, left: maxDecoded, err: errDecoded}
	}
	return bufio.NewReaderSize(stream, 1024), body, nil
}

func readPush(r *flow.Request, repo repository) (*push, error) {
	stream, body, err := openPush(r)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	commands, err := readCommands(stream)
	if err != nil {
		return nil, err
	}
	p := &push{commandList: commands, repo: repo, url: r.URL, isShallow: map[pack.ID]bool{}}
	for _, id := range p.shallow {
		p.isShallow[id] = true
	}
	if slices.ContainsFunc(p.commands, func(c command) bool { return !c.new.IsZero() }) {
		p.packErr = p.readPack(stream)
	}
	return p, nil
}

// readPack stops at the first file if the commits before it prove every update,
// so the bulk of an ordinary push is neither inflated nor spooled.
func (p *push) readPack(stream io.Reader) error {
	var tips []pack.ID
	for _, c := range p.commands {
		tips = append(tips, c.old)
	}
	p.graph = pack.NewGraph(p.format, tips)
	reader, err := pack.NewReader(stream, p.format)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(p.commands, command.needsProof) {
		return p.graph.Skim(reader, maxSkimmed)
	}
	return p.graph.Read(reader, func() bool {
		return !slices.ContainsFunc(p.commands, func(c command) bool {
			if !c.needsProof() {
				return false
			}
			history, err := p.graph.Walk(c.new, c.old, p.isShallow)
			return err == nil && !history.Reached
		})
	})
}

// needsProof reports whether c's effect depends on the history.
func (c command) needsProof() bool {
	return !c.old.IsZero() && !c.new.IsZero() && c.old != c.new && !strings.HasPrefix(c.ref, "refs/tags/")
}
