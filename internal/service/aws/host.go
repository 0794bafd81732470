package aws

import (
	"slices"
	"strings"
	"sync"

	"drawbar/internal/service/aws/catalog"
)

type hostKind int

const (
	unknownHost      hostKind = iota // a stranger's server or an emulator, even under amazonaws.com
	apiHost                          // one of AWS's own endpoints
	s3Host                           // S3's own, for anybody's bucket
	functionHost                     // a Lambda function URL
	otherServiceHost                 // a registry, git server or search engine, which another guardrail reads
)

type host struct {
	kind hostKind
	apis []*catalog.API
	// bucket is the bucket or access point in an S3 host, if any.
	bucket string
	// runsCode marks Object Lambda, where even a GET calls a function.
	runsCode bool
}

var s3Only = sync.OnceValue(func() []*catalog.API { return []*catalog.API{catalog.Named("s3")} })

func hostOf(name string) host {
	if rest, ok := strings.CutSuffix(name, ".on.aws"); ok {
		return customerHost(rest)
	}
	rest, ok := catalog.CutSuffix(name)
	if !ok {
		return host{}
	}
	if h, ok := s3HostOf(rest); ok {
		return h
	}
	if apis := catalog.AtHost(catalog.Shape(rest)); len(apis) > 0 {
		return host{kind: apiHost, apis: apis}
	}
	return customerHost(rest)
}

// customerHost reads from the right, since the labels on the left are the customer's choice.
func customerHost(name string) host {
	rest, service := cutLast(name)
	if catalog.IsRegion(service) {
		rest, service = cutLast(rest)
	}
	switch strings.TrimSuffix(service, "-fips") {
	case "lambda-url":
		return host{kind: functionHost}
	case "git-codecommit", "dkr-ecr", "es", "aos", "aoss":
		return host{kind: otherServiceHost}
	case "ecr":
		if strings.HasSuffix(rest, ".dkr") {
			return host{kind: otherServiceHost}
		}
	}
	return host{}
}

// s3HostOf reads [BUCKET.]ENDPOINT[.dualstack][.REGION]. Website endpoints are not S3's API.
func s3HostOf(name string) (host, bool) {
	bucket, endpoint := cutLast(name)
	if catalog.IsRegion(endpoint) {
		bucket, endpoint = cutLast(bucket)
	}
	if endpoint == "dualstack" {
		bucket, endpoint = cutLast(bucket)
	}
	if !strings.HasPrefix(endpoint, "s3") {
		return host{}, false
	}
	h := host{kind: s3Host, apis: s3Only(), bucket: bucket}
	switch endpoint = strings.Replace(endpoint, "-fips", "", 1); endpoint {
	case "s3", "s3-external-1", "s3-accelerate", "s3-accesspoint":
		return h, true
	case "s3-object-lambda":
		h.runsCode = true
		return h, true
	case "s3-global":
		h.bucket = strings.TrimSuffix(bucket, ".accesspoint")
		return h, true
	case "s3-outposts": // with nothing in front, it is the control API
		return h, bucket != ""
	case "s3express-control":
		h.apis = append(slices.Clone(h.apis), catalog.Named("s3control"))
		return h, true
	}
	return h, strings.HasPrefix(endpoint, "s3express-") || catalog.IsRegion(strings.TrimPrefix(endpoint, "s3-"))
}

func cutLast(name string) (rest, label string) {
	dot := strings.LastIndexByte(name, '.')
	return name[:max(dot, 0)], name[dot+1:]
}
