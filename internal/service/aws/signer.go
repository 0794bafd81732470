package aws

import (
	"drawbar/internal/flow"
	"drawbar/internal/service/aws/catalog"
)

// OwnEndpoint reports whether t is an endpoint of AWS's APIs, S3 included, over TLS.
// What customers run under the same domains is not.
func OwnEndpoint(t flow.Target) bool {
	kind := hostOf(t.Host).kind
	return t.TLS && t.Port == 443 && (kind == apiHost || kind == s3Host)
}

// APIs returns the name of each API that may answer r, by its host or its signature.
func APIs(r *flow.Request) []string {
	var names []string
	add := func(apis []*catalog.API) {
		for _, api := range apis {
			names = append(names, api.Name)
		}
	}
	add(hostOf(r.Target.Host).apis)
	signers, _ := signingNames(r)
	for _, name := range signers {
		add(catalog.SignedAs(name))
	}
	return names
}

// TakesForms reports whether the API at r's host reads its parameters from a form.
func TakesForms(r *flow.Request) bool {
	return anySpeaks(hostOf(r.Target.Host).apis, catalog.Query) || anySpeaks(hostOf(r.Target.Host).apis, catalog.EC2)
}
