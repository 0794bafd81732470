package aws

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/aws/catalog"
	"drawbar/internal/service/call"
)

// An apiCall is a request and what has been learned from it.
type apiCall struct {
	*flow.Request
	host     host
	signers  []string
	query    form
	queryErr error
}

func newCall(r *flow.Request) *apiCall {
	c := &apiCall{Request: r, host: hostOf(r.Target.Host)}
	c.signers, _ = signingNames(r)
	c.query, c.queryErr = parseForm(r.URL.RawQuery)
	return c
}

var (
	errHopByHop = errors.New("the Connection header names a header that says what the call is, which would not reach the server")

	// What moto, LocalStack and MinIO keep for themselves, whatever the signature says.
	emulatorControls = call.Route("moto-api|_localstack|_aws|minio/**")
)

// outsideTheAPIs returns the operation of a request that the service models do not describe.
func (c *apiCall) outsideTheAPIs() (flow.Operation, bool) {
	dropped := strings.ToLower(strings.Join(c.Header["Connection"], ","))
	switch {
	case strings.Contains(dropped, "x-amz") || strings.Contains(dropped, "content-"):
		return c.unreadable(c.serviceName(), errHopByHop), true
	case c.host.kind == apiHost || c.host.kind == s3Host:
	case c.host.kind == functionHost || slices.Contains(c.signers, "execute-api"):
		// Like Lambda's Invoke, it runs the account's code, whatever the method.
		return c.unknown(c.serviceName(), c.Method), true
	case call.ByMethod(c.Method) != flow.Read && emulatorControls.Match(call.Segments(c.URL)):
		op := c.unknown(c.serviceName(), c.Method)
		op.Effect = flow.Destructive
		return op, true
	}
	return flow.Operation{}, false
}

// candidates returns the groups of APIs that may answer: the host's, and the signature's if that disagrees.
func (c *apiCall) candidates() [][]*catalog.API {
	var groups [][]*catalog.API
	if len(c.host.apis) > 0 {
		groups = append(groups, c.host.apis)
	}
	for _, name := range c.signers {
		apis := catalog.SignedAs(name)
		if len(apis) > 0 && !slices.ContainsFunc(apis, func(api *catalog.API) bool { return slices.Contains(c.host.apis, api) }) {
			groups = append(groups, apis)
		}
	}
	if len(groups) == 0 && len(c.signers) == 0 {
		if apis := c.byLooks(); len(apis) > 0 {
			groups = append(groups, apis)
		}
	}
	return groups
}

// byLooks chooses as emulators do when neither host nor signature names a service.
func (c *apiCall) byLooks() []*catalog.API {
	keep := func(api *catalog.API) bool { return api.Speaks(catalog.Query, catalog.EC2) }
	if target := c.Header.Get(targetHeader); target != "" {
		keep = func(api *catalog.API) bool { return hasTarget(api, target) }
	} else if len(c.query.values("Action"))+len(call.FormValues(c.URL.RawQuery, "Action")) == 0 && (c.Method != http.MethodPost || !c.atRoot() || !call.MayBeForm(c.Request)) {
		return s3Only()
	}
	return slices.DeleteFunc(slices.Clone(catalog.All()), func(api *catalog.API) bool { return !keep(api) })
}

// readAs returns at least one operation.
func (c *apiCall) readAs(apis []*catalog.API) []flow.Operation {
	ops := c.readRPC(apis)
	hasRoutes := slices.ContainsFunc(apis, isREST)
	for _, method := range call.Methods(c.Request) {
		routed := c.readREST(apis, method)
		// A name in the body or a header does not vouch for a route that we do not know.
		named := len(ops) > 0 && (method == http.MethodPost || method == http.MethodGet) && (!hasRoutes || c.atRoot() || c.cborName() != "")
		if len(routed) == 0 && !named {
			routed = append(routed, c.unknown(apis[0].Name, method))
		}
		ops = append(ops, routed...)
	}
	return ops
}

func isREST(api *catalog.API) bool { return api.Speaks(catalog.RestJSON, catalog.RestXML) }

func (c *apiCall) atRoot() bool { return c.URL.Path == "/" || c.URL.Path == "" }

func (c *apiCall) serviceName() string {
	switch {
	case len(c.host.apis) > 0:
		return c.host.apis[0].Name
	case len(c.signers) > 0:
		return call.Word(c.signers[0])
	}
	return "aws"
}
