package config

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"drawbar/internal/flow"
)

func (l *loader) setRoutes(v *value) error {
	const example = `as in connect_to = { "api.example.com:443" = "127.0.0.1:8443" }`
	if v.kind != unstable.Table {
		return v.want("a table").withHint("each host is a key, %s", example)
	}
	var routes []Route
	lines := map[flow.HostPattern]int{}
	for _, item := range v.items {
		if item.kind != unstable.String {
			return item.want(`"host:port"`).withHint("both hosts go in quotes, %s", example)
		}
		from, err := hostIn(item, item.key)
		if err != nil {
			return err
		}
		to, err := host(item)
		if err != nil {
			return err
		}
		if to.Wildcard || to.Port == 0 {
			return item.problem(`expected "host:port", found %s`, quote(item.text))
		}
		if line, ok := lines[from]; ok {
			return item.problem("%v already has a route, at line %d", from, line)
		}
		lines[from], routes = item.line, append(routes, Route{From: from, To: to.String()})
	}
	slices.SortStableFunc(routes, func(a, b Route) int { return narrowerFirst(a.From, b.From) })
	l.settings.ConnectTo = overlay(routes, l.settings.ConnectTo, func(r Route) flow.HostPattern { return r.From })
	return nil
}

// proxyURL repeats no part of the value in its errors: a password with a stray
// "/" or ":" can end up in any of them.
func proxyURL(v *value) (*url.URL, error) {
	const what = `a URL such as "http://user:password@proxy.example.com:3128"`
	written, err := text(v, what)
	if written = strings.TrimSpace(written); err != nil || written == "" {
		return nil, err
	}
	if !strings.Contains(written, "://") {
		written = "http://" + written // as in HTTPS_PROXY
	}
	u, err := url.Parse(written)
	if err != nil || strings.Trim(u.Path, "/") != "" || strings.ContainsAny(written, "?#") {
		return nil, v.problem("expected %s, with no path", what).
			withHint("percent-encode any / ? # %% or space in the password; a PAC file cannot be used")
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		return nil, v.problem(`the URL must start with "http://" or "https://"`)
	}
	if _, err := flow.TargetOf(u); err != nil {
		return nil, v.problem("the URL has no valid host and port").withHint("write %s", what)
	}
	u.Path, u.RawPath = "", ""
	return u, nil
}

// noProxy takes a list, like the other keys, or the text of a NO_PROXY variable.
func noProxy(v *value) (string, error) {
	if v.kind == unstable.String {
		return v.text, nil
	}
	list, err := listOf(anyText)(v)
	return strings.Join(list, ","), err
}

type caFile struct {
	path    string
	namedBy *value
}

func (l *loader) caFile(v *value) (caFile, error) {
	path, err := l.path(v)
	return caFile{path, v}, err
}

func (l *loader) readCAs() error {
	read := map[string]bool{}
	for _, file := range l.caFiles {
		if read[file.path] {
			continue
		}
		read[file.path] = true
		text, err := readText(file.path)
		if err != nil {
			return file.namedBy.problem("%v", err)
		}
		certificates, err := parseCertificates(text)
		if err != nil {
			return file.namedBy.problem("%q: %v", file.path, err)
		}
		if len(certificates) == 0 {
			return file.namedBy.problem("%q holds no PEM certificate", file.path).
				withHint("convert a binary one with: openssl x509 -inform der -in FILE -out FILE.pem")
		}
		l.settings.ExtraCA = append(l.settings.ExtraCA, certificates...)
	}
	return nil
}

func parseCertificates(text []byte) ([]*x509.Certificate, error) {
	var certificates []*x509.Certificate
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("certificate %d: %w", len(certificates)+1, err)
		}
		certificates = append(certificates, certificate)
	}
	// pem.Decode passes over a damaged block without a word.
	if begun := bytes.Count(text, []byte("-----BEGIN CERTIFICATE-----")); begun > len(certificates) {
		return nil, fmt.Errorf("damaged or cut short: %d of its %d certificates can be read", len(certificates), begun)
	}
	return certificates, nil
}
