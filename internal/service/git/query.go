package git

import (
	"net/http"
	"net/url"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/git/pack"
	"drawbar/internal/service/git/pktline"
)

// A dialect is a way to word a fetch: see gitprotocol-v2(5) and gitprotocol-pack(5).
type dialect int

const (
	version2         dialect = iota
	version2Filtered         // commits only, without their files
	version0
)

// A query is a fetch that needs no negotiation.
type query struct {
	format       pack.Format
	wants, haves []pack.ID
	tipsOnly     bool
}

// probe addresses q to the repository that the push at pushURL goes to.
func (q query) probe(pushURL *url.URL, d dialect) *flow.Probe {
	header := http.Header{
		"Content-Type": {"application/x-git-upload-pack-request"},
		"Accept":       {"application/x-git-upload-pack-result"},
		"User-Agent":   {"git/2.0 (drawbar)"}, // some forges route by this prefix
	}
	body := q.inVersion0()
	if d != version0 {
		header.Set("Git-Protocol", "version=2")
		body = q.inVersion2(d == version2Filtered)
	}
	sibling := func(path string) string {
		path = strings.TrimRight(path, "/")
		return path[:strings.LastIndexByte(path, '/')+1] + "git-upload-pack"
	}
	target := &url.URL{Path: sibling(pushURL.Path), RawPath: sibling(pushURL.EscapedPath())}
	return &flow.Probe{Method: http.MethodPost, URL: target, Header: header, Body: body}
}

func (q query) inVersion2(filtered bool) []byte {
	body := pktline.Append(nil, "command=fetch\n")
	if q.format != pack.SHA1 {
		body = pktline.Append(body, "object-format="+q.format.String()+"\n")
	}
	body = append(body, pktline.DelimPacket...)
	body = pktline.Append(pktline.Append(body, "no-progress\n"), "ofs-delta\n")
	body = q.appendDepth(appendIDs(body, "want", q.wants))
	if filtered {
		body = pktline.Append(body, "filter tree:0\n")
	}
	body = pktline.Append(appendIDs(body, "have", q.haves), "done\n")
	return append(body, pktline.FlushPacket...)
}

func (q query) inVersion0() []byte {
	capabilities := " multi_ack_detailed side-band-64k no-progress ofs-delta"
	if q.format != pack.SHA1 {
		capabilities += " object-format=" + q.format.String()
	}
	body := pktline.Append(nil, "want "+string(q.wants[0])+capabilities+"\n")
	body = append(q.appendDepth(appendIDs(body, "want", q.wants[1:])), pktline.FlushPacket...)
	return pktline.Append(appendIDs(body, "have", q.haves), "done\n")
}

func (q query) appendDepth(body []byte) []byte {
	if q.tipsOnly {
		body = pktline.Append(body, "deepen 1\n")
	}
	return body
}

func appendIDs(body []byte, key string, ids []pack.ID) []byte {
	for _, id := range ids {
		body = pktline.Append(body, key+" "+string(id)+"\n")
	}
	return body
}
