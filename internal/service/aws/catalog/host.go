package catalog

import "strings"

// The DNS suffixes of every partition. The generator fails if the models name another.
var suffixes = []string{
	".amazonaws.com", ".api.aws",
	".amazonaws.com.cn", ".api.amazonwebservices.com.cn",
	".amazonaws.eu", ".api.amazonwebservices.eu",
	".c2s.ic.gov", ".api.aws.ic.gov",
	".sc2s.sgov.gov", ".api.aws.scloud",
	".api.cloud-aws.adc-e.uk", ".cloud.adc-e.uk",
	".csp.hci.ic.gov", ".api.aws.hci.ic.gov",
}

// CutSuffix returns what comes before a partition's DNS suffix in host.
// Customers run servers under these suffixes too.
func CutSuffix(host string) (name string, ok bool) {
	for _, suffix := range suffixes {
		if name, ok := strings.CutSuffix(host, suffix); ok {
			return name, true
		}
	}
	return "", false
}

// Shape returns a name from [CutSuffix] with "*" for its region and "#" for an account
// number in front. A region at the end is left out, so "sts" and "sts.eu-west-1" are one shape.
func Shape(name string) string {
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && IsRegion(name[dot+1:]) {
		name = name[:dot]
	} else if first, rest, ok := strings.Cut(name, "."); ok && IsRegion(first) {
		return "*." + rest
	}
	if first, rest, ok := strings.Cut(name, "."); ok && len(first) == 12 && only(first, '0', '9') {
		return "#." + rest
	}
	return name
}

// IsRegion reports whether label is written like "eu-west-1" or "us-gov-east-1".
// Regions open more often than the table is rebuilt, so none is listed.
func IsRegion(label string) bool {
	area, rest, _ := strings.Cut(label, "-")
	dash := strings.LastIndexByte(rest, '-')
	if len(area) != 2 && area != "eusc" || !only(area, 'a', 'z') || dash < 0 {
		return false
	}
	first, second, two := strings.Cut(rest[:dash], "-")
	return only(first, 'a', 'z') && (!two || only(second, 'a', 'z')) && only(rest[dash+1:], '0', '9')
}

func only(text string, low, high rune) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < low || r > high })
}
