package aws

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"drawbar/internal/flow"
	"drawbar/internal/service/aws/catalog"
	"drawbar/internal/service/call"
)

const (
	deniedType = "AccessDeniedException"

	s3Error    = "<Error><Code>AccessDenied</Code><Message>%s</Message></Error>"
	queryError = "<ErrorResponse><Error><Type>Sender</Type><Code>AccessDenied</Code><Message>%s</Message></Error></ErrorResponse>"
	ec2Error   = "<Response><Errors><Error><Code>UnauthorizedOperation</Code><Message>%s</Message></Error></Errors></Response>"
)

// Refuse implements [flow.Service]. A client that gets another protocol's error
// loses the message, and may take it for a fault and retry.
func (Service) Refuse(r *flow.Request, message string) flow.Reply {
	c := newCall(r)
	var apis []*catalog.API
	if groups := c.candidates(); len(groups) > 0 {
		apis = groups[0]
	}
	targeted := r.Header.Get(targetHeader) != "" && anySpeaks(apis, catalog.JSON)
	mediaType := call.MediaType(r)
	switch {
	case slices.Contains(apis, s3Only()[0]) && (len(apis) == 1 || !strings.HasPrefix(r.URL.Path, "/v20180820/")):
		return xmlRefusal(s3Error, message)
	case c.cborName() != "" && anySpeaks(apis, catalog.CBOR, catalog.JSON):
		return cborRefusal("application/cbor", errorHeaders(apis), message)
	case targeted && mediaType == "application/x-amz-cbor-1.1": // Java's Kinesis client
		return cborRefusal(mediaType, errorHeaders(apis), message)
	case targeted:
	case len(apis) == 1 && apis[0].Speaks(catalog.EC2):
		return xmlRefusal(ec2Error, message)
	case anySpeaks(apis, catalog.Query) && (c.atRoot() || !anySpeaks(apis, catalog.RestJSON)),
		anySpeaks(apis, catalog.RestXML) && !strings.HasPrefix(r.URL.Path, "/S3Outposts/"): // a JSON API on S3 Control's host
		return xmlRefusal(queryError, message)
	}
	reply := flow.JSONReply(http.StatusForbidden, map[string]string{"__type": deniedType, "message": message})
	if reply.Header = errorHeaders(apis); strings.HasPrefix(mediaType, "application/x-amz-json-") {
		reply.ContentType = mediaType
	}
	return reply
}

func errorHeaders(apis []*catalog.API) http.Header {
	header := http.Header{"X-Amzn-Errortype": {deniedType}}
	if len(apis) == 1 && apis[0].Speaks(catalog.Query) { // clients of SQS and CloudWatch keep that protocol's codes
		header.Set("X-Amzn-Query-Error", "AccessDenied;Sender")
	}
	return header
}

func xmlRefusal(layout, message string) flow.Reply {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(message)) // a Builder cannot fail
	return flow.Reply{Status: http.StatusForbidden, ContentType: "text/xml", Body: fmt.Appendf([]byte(xml.Header), layout, escaped.String())}
}

func cborRefusal(mediaType string, header http.Header, message string) flow.Reply {
	body, _ := cbor.Marshal(struct { // two strings cannot fail
		Type    string `cbor:"__type"`
		Message string `cbor:"message"`
	}{deniedType, strings.ToValidUTF8(message, "\uFFFD")})
	header.Set("Smithy-Protocol", "rpc-v2-cbor")
	return flow.Reply{Status: http.StatusForbidden, ContentType: mediaType, Header: header, Body: body}
}
