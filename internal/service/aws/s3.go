package aws

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/aws/catalog"
	"drawbar/internal/service/call"
)

// A location is a bucket, and perhaps a key in it.
type location struct{ bucket, key string }

func (l location) String() string {
	if l.key == "" {
		return call.Word("s3://" + l.bucket)
	}
	return call.Word("s3://" + l.bucket + "/" + l.key)
}

// readS3 returns the operations of the worst reading of where the bucket is.
func (c *apiCall) readS3(method string) (worst []flow.Operation) {
	for _, at := range c.locations() {
		if ops := c.readS3At(method, at); len(ops) > 0 && (len(worst) == 0 || flow.Worst(ops) < flow.Worst(worst)) {
			worst = ops
		}
	}
	return worst
}

// locations returns the likelier first. Other servers do not say whether their name holds a bucket.
func (c *apiCall) locations() []location {
	path := strings.TrimPrefix(c.URL.Path, "/")
	var inPath location
	inPath.bucket, inPath.key, _ = strings.Cut(path, "/")
	if c.host.kind == s3Host {
		if c.host.bucket != "" {
			return []location{{c.host.bucket, path}}
		}
		return []location{inPath}
	}
	name := c.Target.Host
	first, _, dotted := strings.Cut(name, ".")
	if _, err := netip.ParseAddr(name); err == nil || !dotted {
		return []location{inPath}
	}
	// A PrivateLink endpoint is [BUCKET.]bucket.vpce-ID.s3.REGION.vpce.amazonaws.com.
	if before, _, ok := strings.Cut(name, ".vpce-"); ok {
		if bucket, _ := cutLast(before); bucket != "" {
			return []location{{bucket, path}, inPath}
		}
	} else if bucket, _, ok := strings.Cut(name, ".s3."); ok {
		return []location{{bucket, path}, inPath}
	}
	return []location{inPath, {first, path}}
}

func (c *apiCall) readS3At(method string, at location) (ops []flow.Operation) {
	if at.bucket == "" && at.key != "" {
		return nil
	}
	for _, op := range c.s3Operations(method, at) {
		r := reading{op: op, object: slices.Contains([]string{"PutObject", "UploadPart", "PostObject", "WriteGetObjectResponse"}, op.Name)}
		if at.bucket != "" {
			r.subject = at.String()
		}
		if c.host.runsCode {
			r.note = "through Object Lambda"
		}
		judged := c.judge(r)
		if c.host.runsCode {
			judged.Effect = min(judged.Effect, flow.Write)
		}
		switch {
		case slices.Contains(strings.Split(at.key, "/"), ".."): // a server that resolves it leaves the bucket
			judged.Scope = at.String()
		case at.bucket != "":
			judged.Scope = location{bucket: at.bucket}.String()
		}
		switch op.Name {
		case "CompleteMultipartUpload", "AbortMultipartUpload":
			judged.Last = true
			fallthrough
		case "CreateMultipartUpload", "UploadPart", "UploadPartCopy":
			judged.Series = "the upload of " + at.String()
		}
		ops = append(ops, judged)
	}
	return ops
}

func (c *apiCall) s3Operations(method string, at location) []*catalog.Operation {
	s3 := s3Only()[0]
	// A key is one label whatever it holds: S3 keeps "//" and "..".
	segments := slices.DeleteFunc([]string{at.bucket, at.key}, func(s string) bool { return s == "" })
	ops := catalog.Routed(s3Only(), method, segments, c.hasMarker)
	// Each of these has the same route and effect as an operation with a more usual name.
	ops = slices.DeleteFunc(ops, func(op *catalog.Operation) bool {
		return slices.Contains([]string{"ListDirectoryBuckets", "PutBucketLifecycle", "PutBucketNotification", "GetBucketLifecycle", "GetBucketNotification"}, op.Name)
	})
	switch {
	case method == http.MethodOptions:
		ops = append(ops, &catalog.Operation{API: s3, Name: "OptionsObject", Effect: flow.Read})
	case method != http.MethodPost:
	case c.hasMarker("delete") && at.key != "": // some servers ignore the key
		ops = append(ops, s3.Operation("DeleteObjects"))
	case len(ops) == 0 && len(segments) == 1 && call.MediaType(c.Request) == "multipart/form-data":
		ops = append(ops, &catalog.Operation{API: s3, Name: "PostObject", Effect: flow.Write}) // a browser's upload, which the model lacks
	}
	return ops
}
