package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"drawbar/internal/service/aws/catalog"
)

var (
	ruleHost        = regexp.MustCompile(`"url"\s*:\s*"https://([^"/]*)`)
	ruleSigningName = regexp.MustCompile(`"signingName"\s*:\s*"([^"{]*)"`)

	// Any one value will do, since a shape leaves these out.
	samples = []struct {
		variable *regexp.Regexp
		value    string
	}{
		{regexp.MustCompile(`(?i)\{[\w#]*region\}`), "us-east-1"},
		{regexp.MustCompile(`(?i)\{[\w#]*dnsSuffix\}`), "amazonaws.com"},
		{regexp.MustCompile(`(?i)\{[\w#]*accountId\}`), "123456789012"},
	}
)

type endpoint struct {
	Hostname, SSLCommonName string
	Variants                []struct{ Hostname string }
}

// readListedHosts returns the hosts in endpoints.json, by endpoint prefix.
// It has older names that the rule sets lack, such as queue.amazonaws.com.
func readListedHosts(data fs.FS) (map[string][]string, error) {
	var list struct {
		Partitions []struct {
			DNSSuffix string
			Defaults  struct{ Variants []struct{ DNSSuffix string } }
			Services  map[string]struct {
				Defaults  endpoint
				Endpoints map[string]endpoint
			}
		}
	}
	if err := readJSON(data, "endpoints.json", &list); err != nil {
		return nil, err
	}
	hosts := map[string][]string{}
	for _, partition := range list.Partitions {
		suffixes := []string{partition.DNSSuffix}
		for _, variant := range partition.Defaults.Variants {
			suffixes = append(suffixes, variant.DNSSuffix)
		}
		for _, suffix := range suffixes {
			if name, _ := catalog.CutSuffix("sts." + suffix); name != "sts" {
				return nil, fmt.Errorf("the DNS suffix %q is new\nhint: add it to catalog/host.go", suffix)
			}
		}
		for prefix, service := range partition.Services {
			hosts[prefix] = append(hosts[prefix], service.Defaults.hosts()...)
			for _, each := range service.Endpoints {
				hosts[prefix] = append(hosts[prefix], each.hosts()...)
			}
		}
	}
	return hosts, nil
}

func (e endpoint) hosts() []string {
	hosts := []string{e.Hostname, e.SSLCommonName}
	for _, variant := range e.Variants {
		hosts = append(hosts, variant.Hostname)
	}
	return hosts
}

func (m *model) signingNames() []string {
	names := []string{strings.ToLower(cmp.Or(m.Metadata.SigningName, m.Metadata.EndpointPrefix))}
	for _, match := range ruleSigningName.FindAllStringSubmatch(m.endpointRules, -1) {
		names = append(names, strings.ToLower(match[1]))
	}
	return names
}

// hostShapes leaves out each host that has a customer's own name in it.
func (m *model) hostShapes(listed []string) []string {
	if m.name == "s3" || m.name == "apigatewaymanagementapi" { // every one of theirs is a bucket's or a customer's API's
		return nil
	}
	templates := append([]string(nil), listed...)
	for _, match := range ruleHost.FindAllStringSubmatch(m.endpointRules, -1) {
		for _, kind := range []string{"data", "control"} { // Kinesis
			templates = append(templates, strings.ReplaceAll(match[1], "{OperationType}", kind))
		}
	}
	prefixes := map[string]bool{"": true}
	for _, op := range m.Operations {
		prefixes[op.Endpoint.HostPrefix] = !strings.Contains(op.Endpoint.HostPrefix, "{")
	}
	var shapes []string
	for _, host := range templates {
		host = strings.ReplaceAll(host, "{service}", m.Metadata.EndpointPrefix)
		for _, sample := range samples {
			host = sample.variable.ReplaceAllString(host, sample.value)
		}
		name, ok := catalog.CutSuffix(host)
		for prefix, fixed := range prefixes {
			if ok && fixed && !strings.Contains(name, "{") {
				shapes = append(shapes, catalog.Shape(prefix+name))
			}
		}
	}
	return shapes
}
