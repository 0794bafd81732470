package aws

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"drawbar/internal/body"
	"drawbar/internal/flow"
	"drawbar/internal/service/aws/catalog"
	"drawbar/internal/service/call"
)

const (
	targetHeader = "X-Amz-Target"
	// maxBody is twice DynamoDB's largest batch, the largest body that decides a class.
	maxBody = 32 << 20
	// No client names more than one operation. A few are read, so that the worst counts.
	maxNames = 8
)

var (
	errNotAForm     = errors.New("the body is not a plain URL-encoded form, so it may name another action")
	errTooManyNames = fmt.Errorf("the request names more than %d operations", maxNames)
)

// readRPC returns the operations that c names in the protocols that have no routes.
func (c *apiCall) readRPC(apis []*catalog.API) (ops []flow.Operation) {
	if !slices.ContainsFunc(apis, func(api *catalog.API) bool { return !isREST(api) }) {
		return nil
	}
	if targets := c.Header[targetHeader]; anySpeaks(apis, catalog.JSON) {
		if len(targets) > maxNames {
			return []flow.Operation{c.unreadable(apis[0].Name, errTooManyNames)}
		}
		for _, target := range targets {
			_, name := cutLast(target)
			ops = append(ops, c.named(apis, name, func(api *catalog.API) bool { return hasTarget(api, target) }, reading{}))
		}
	}
	// JSON services gain CBOR without notice.
	if name := c.cborName(); name != "" && anySpeaks(apis, catalog.CBOR, catalog.JSON) {
		service := call.Segments(c.URL)
		ops = append(ops, c.named(apis, name, func(api *catalog.API) bool { return slices.Contains(service, api.TargetPrefix) }, reading{}))
	}
	if anySpeaks(apis, catalog.Query, catalog.EC2) {
		ops = append(ops, c.readQuery(apis)...)
	}
	return ops
}

func anySpeaks(apis []*catalog.API, protocols ...catalog.Protocol) bool {
	return slices.ContainsFunc(apis, func(api *catalog.API) bool { return api.Speaks(protocols...) })
}

// hasTarget ignores a namespace in front, which clients differ on.
func hasTarget(api *catalog.API, target string) bool {
	prefix, _ := cutLast(target)
	_, sent := cutLast(prefix)
	_, own := cutLast(api.TargetPrefix)
	return own != "" && own == sent
}

// cborName reads the end of the path: the protocol allows any prefix.
func (c *apiCall) cborName() string {
	if !strings.Contains(c.URL.Path, "/operation/") {
		return ""
	}
	segments := call.Segments(c.URL)
	if n := len(segments); n >= 4 && call.Route("service/*/operation/*").Match(segments[n-4:]) {
		return segments[n-1]
	}
	return ""
}

func (c *apiCall) readQuery(apis []*catalog.API) (ops []flow.Operation) {
	posted, err := c.postedForm(apis)
	if err = errors.Join(err, c.queryErr); err != nil {
		return []flow.Operation{c.unreadable(apis[0].Name, err)}
	}
	all := slices.Concat(c.query, posted)
	// Operation is the protocol's older word for Action.
	actions, versions := append(all.values("Action"), all.values("Operation")...), all.values("Version")
	if len(actions) > maxNames {
		return []flow.Operation{c.unreadable(apis[0].Name, errTooManyNames)}
	}
	for _, action := range actions {
		ops = append(ops, c.named(apis, action, func(api *catalog.API) bool { return slices.Contains(versions, api.Version) },
			reading{inForm: true, posted: posted}))
	}
	return ops
}

// postedForm reads the body as a form whatever its type, unless that is of another protocol that the APIs speak.
func (c *apiCall) postedForm(apis []*catalog.API) (form, error) {
	if err := body.CheckType(c.Header); err != nil && c.Length != 0 {
		return nil, err
	}
	mediaType := call.MediaType(c.Request)
	otherProtocol := strings.HasPrefix(mediaType, "application/") && (strings.Contains(mediaType, "json") || strings.Contains(mediaType, "cbor"))
	if c.Length == 0 || otherProtocol && anySpeaks(apis, catalog.JSON, catalog.CBOR, catalog.RestJSON) {
		return nil, nil
	}
	// Only CloudWatch decompresses. The others would read the compressed bytes, which can hold a form of their own.
	encoded := slices.ContainsFunc(c.Header["Content-Encoding"], func(coding string) bool { return !strings.EqualFold(coding, "identity") })
	if encoded && apis[0].Name != "cloudwatch" || strings.HasPrefix(mediaType, "multipart/") {
		return nil, errNotAForm
	}
	content, err := c.Body.Bytes(maxBody)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(content, 0) >= 0 {
		return nil, errNotAForm
	}
	return parseForm(string(content))
}

// named judges the operation of that name in the API that the request prefers, or else in the first that has it.
func (c *apiCall) named(apis []*catalog.API, name string, preferred func(*catalog.API) bool, r reading) flow.Operation {
	for _, api := range apis {
		if isREST(api) || r.op != nil && !preferred(api) {
			continue
		}
		if op := api.Operation(name); op != nil && (r.op == nil || !preferred(r.op.API)) {
			r.op = op
		}
	}
	if r.op == nil {
		api := apis[max(slices.IndexFunc(apis, preferred), 0)]
		r.op = &catalog.Operation{API: api, Name: shortWord(name), Effect: catalog.Guess(name)}
		r.note = notInTable
	}
	return c.judge(r)
}
