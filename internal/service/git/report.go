package git

import (
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/git/pktline"
)

// maxMessage leaves room in one packet for the longest ref's name.
const maxMessage = pktline.MaxPayload - maxRefName - len("ng  \n")

// refusePush answers as a server whose hook declined. To a 403 git would print
// no message, and end with "Everything up-to-date".
func refusePush(r *flow.Request, message string) flow.Reply {
	stream, body, err := openPush(r)
	if err != nil {
		return flow.TextReply(http.StatusForbidden, message)
	}
	defer body.Close()
	push, err := readCommands(stream)
	if !push.wantsReport || err == nil && len(push.commands) == 0 {
		return flow.TextReply(http.StatusForbidden, message)
	}

	var report []byte
	if message = shorten(message); err != nil {
		// Not every ref is known, so the push fails as a whole.
		report = pktline.Append(nil, "unpack refused: "+message+"\n")
	} else {
		report = pktline.Append(nil, "unpack ok\n")
		for _, c := range push.commands {
			report = pktline.Append(report, "ng "+c.ref+" "+message+"\n")
			message = "refused with the rest of the push" // git prints each ref's reason
		}
	}
	report = append(report, pktline.FlushPacket...)
	if push.wantsSideBand {
		report = append(pktline.AppendBand(nil, pktline.BandData, report), pktline.FlushPacket...)
	}
	return flow.Reply{
		Status:      http.StatusOK,
		ContentType: "application/x-git-receive-pack-result",
		Header:      http.Header{"Cache-Control": {"no-cache"}},
		Body:        report,
	}
}

// shorten cuts out the middle of a long message, since its end says who refused.
func shorten(message string) string {
	if len(message) <= maxMessage {
		return message
	}
	const half = (maxMessage - len("…")) / 2
	return strings.ToValidUTF8(message[:half]+"…"+message[len(message)-half:], "")
}
