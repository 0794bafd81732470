// Package sigv4 checks an AWS Signature Version 4 that was made with one key, and makes
// it again with another. Start with [Parse]; only a [Verified] claim can be signed.
//
// https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_sigv-create-signed-request.html
package sigv4

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	algorithm  = "AWS4-HMAC-SHA256"
	timeLayout = "20060102T150405Z"
	dayLayout  = "20060102"
	longestURL = 7 * 24 * time.Hour // that AWS lets a presigned one live
)

// A Claim is what a request says of its signature.
type Claim struct {
	KeyID, Region, Service string
	Time                   time.Time
	Expires                time.Time // zero unless it is a presigned URL

	presigned bool
	headers   []string
	signature string
}

// KeyIDs returns the access key of each signature in a request, of any version.
func KeyIDs(header http.Header, query string) []string {
	var ids []string
	for _, value := range header["Authorization"] {
		if v2, ok := strings.CutPrefix(value, "AWS "); ok {
			id, _, _ := strings.Cut(v2, ":")
			ids = append(ids, id)
		} else if strings.HasPrefix(value, "AWS4-") {
			id, _, _ := strings.Cut(authorizationFields(value).Get("Credential"), "/")
			ids = append(ids, id)
		}
	}
	for p := range params(query) {
		if strings.EqualFold(p.name, "X-Amz-Credential") || strings.EqualFold(p.name, "AWSAccessKeyId") {
			id, _, _ := strings.Cut(p.value, "/")
			ids = append(ids, id)
		}
	}
	return ids
}

// authorizationFields gives a header's fields the shape of a presigned URL's.
func authorizationFields(value string) url.Values {
	scheme, rest, _ := strings.Cut(value, " ")
	fields := url.Values{"Algorithm": {scheme}}
	for field := range strings.FieldsFuncSeq(rest, func(r rune) bool { return r == ',' || r == ' ' }) {
		name, value, _ := strings.Cut(field, "=")
		fields.Add(name, value)
	}
	return fields
}

// Parse reads the one signature of a request.
func Parse(header http.Header, query string) (*Claim, error) {
	authorization := header["Authorization"]
	if len(KeyIDs(header, query)) != 1 || len(authorization) > 1 {
		return nil, errors.New("it must carry exactly one signature")
	}
	c, fields := &Claim{presigned: len(authorization) == 0}, url.Values{}
	if c.presigned {
		for p := range params(query) {
			if name, ok := strings.CutPrefix(p.name, "X-Amz-"); ok {
				fields.Add(name, p.value)
			}
		}
	} else {
		fields = authorizationFields(authorization[0])
		fields["Date"] = []string{dateIn(header)}
	}
	if fields.Get("Algorithm") != algorithm {
		return nil, errors.New("only Signature Version 4 is supported, not version 2 or 4a")
	}
	return c, c.read(fields)
}

func dateIn(header http.Header) string {
	if date := header.Get("X-Amz-Date"); date != "" {
		return date
	}
	if date, err := http.ParseTime(strings.Replace(header.Get("Date"), "-0000", "GMT", 1)); err == nil {
		return date.Format(timeLayout)
	}
	return header.Get("Date")
}

func (c *Claim) read(fields url.Values) (err error) {
	for _, name := range []string{"Credential", "Date", "SignedHeaders", "Signature"} {
		if len(fields[name]) != 1 {
			return fmt.Errorf("its signature must have one %s", name)
		}
	}
	if c.Time, err = time.Parse(timeLayout, fields.Get("Date")); err != nil {
		return errors.New("its signature has no valid date")
	}
	scope := strings.Split(fields.Get("Credential"), "/")
	if len(scope) != 5 || scope[1] != c.Time.Format(dayLayout) || scope[4] != "aws4_request" ||
		escape(scope[2]+scope[3]) != scope[2]+scope[3] {
		return errors.New("its signature's scope is not KEY/DATE/REGION/SERVICE/aws4_request")
	}
	c.KeyID, c.Region, c.Service = scope[0], scope[2], scope[3]
	c.headers, c.signature = strings.Split(fields.Get("SignedHeaders"), ";"), fields.Get("Signature")
	// A repeated name would let a small request cost a great deal of hashing.
	if !slices.Contains(c.headers, "host") || !slices.IsSorted(c.headers) || len(slices.Compact(slices.Clone(c.headers))) < len(c.headers) {
		return errors.New("its signed headers must be sorted, distinct and include the host")
	}
	if c.presigned {
		life := 15 * time.Minute // where it is left out, as IoT's clients do
		if fields.Has("Expires") {
			seconds, err := strconv.ParseUint(fields.Get("Expires"), 10, 31)
			if life = time.Duration(seconds) * time.Second; err != nil || life > longestURL {
				return errors.New("its X-Amz-Expires must be a number of seconds, a week at most")
			}
		}
		c.Expires = c.Time.Add(life)
	}
	return nil
}

func (c *Claim) scope(at time.Time) string {
	return at.Format(dayLayout) + "/" + c.Region + "/" + c.Service + "/aws4_request"
}

// ForS3 reports whether the service is S3 or one that shares its rules.
func (c *Claim) ForS3() bool {
	return slices.Contains([]string{"s3", "s3express", "s3-outposts", "s3-object-lambda"}, c.Service)
}
