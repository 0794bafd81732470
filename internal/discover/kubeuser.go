package discover

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/vault"
)

func kubeCredential(user string) string { return "kubeconfig " + user }

// addKubeUser gives a user one decoy token, whichever way it really logs in, and reports
// whether it has a way. The order is client-go's: a plugin runs only if there is nothing else.
func (f *Found) addKubeUser(h Host, user kubeUser, hosts flow.Hosts, cluster kubeCluster) bool {
	c := vault.Credential{Name: kubeCredential(user.Name), Hosts: hosts, AuthorizationOnly: true, Login: "get a new kubeconfig for it, and start Drawbar again"}
	u, source := user.User, user.file
	client := kubeUser{Name: user.Name}
	client.User.Impersonation = u.Impersonation
	if u.Token == "" && u.AuthProvider != nil {
		u.Token, c.Login = u.AuthProvider.Config["id-token"], "run kubectl on the host, and start Drawbar again"
	}

	var err error
	switch {
	case u.CertData != "" || u.CertFile != "":
		c.Fetch, err = f.certificateOf(h, c.Name, u)
	case u.TokenFile != "": // it wins over token when it can be read, as in kubectl
		if _, err = readNamedFile(h, u.TokenFile); err == nil || u.Token == "" {
			c.Fetch, c.Login, source = lasting(time.Minute, keptIn(h, u.TokenFile)), "put a new token in "+u.TokenFile, u.TokenFile
			break
		}
		fallthrough
	case u.Token != "":
		c.Secret, err = vault.NewSecret(strings.TrimSpace(u.Token)), nil
	case u.Password != "":
		c.Secret, client.User.Username = vault.NewPassword(u.Username, u.Password), anyUser
	case u.Exec != nil:
		c.Fetch, err = f.execPlugin(h, c.Name, *u.Exec, cluster)
		c.Login, source = "run kubectl on the host, and log in as "+u.Exec.Command+" asks", "`"+u.Exec.Command+"`"+onFirstUse
	default:
		return false
	}
	if err != nil {
		f.addBroken(c, source, err)
	} else if f.add(c, source) {
		f.kube.Users = append(f.kube.Users, client)
	}
	return true
}

// lasting has a secret fetched again after a time, if it is not known to expire.
func lasting(span time.Duration, get fetch) fetch {
	return func(ctx context.Context) (vault.Secret, time.Time, error) {
		secret, _, err := get(ctx)
		return secret, time.Now().Add(span), err
	}
}

// certificateOf checks the certificate now, and leaves its key, which is slow to parse, until it is used.
func (f *Found) certificateOf(h Host, owner string, u kubeLogin) (fetch, error) {
	certificate, err := dataOrFile(h, u.CertData, u.CertFile)
	if err != nil {
		return nil, fmt.Errorf("read its certificate: %w", err)
	}
	if block, _ := pem.Decode(certificate); block == nil {
		return nil, errors.New("its certificate is not in PEM")
	} else if leaf, err := x509.ParseCertificate(block.Bytes); err == nil && time.Now().After(leaf.NotAfter) {
		return nil, errors.New("its certificate expired at " + leaf.NotAfter.UTC().Format(time.RFC3339))
	}
	return func(context.Context) (vault.Secret, time.Time, error) {
		certificate, certificateErr := dataOrFile(h, u.CertData, u.CertFile)
		key, err := dataOrFile(h, u.KeyData, u.KeyFile)
		if err = errors.Join(certificateErr, err); err != nil {
			return vault.Secret{}, time.Time{}, fmt.Errorf("read its certificate and key: %w", err)
		}
		return f.ticketFor(owner, certificate, key, strings.TrimSpace(u.Token))
	}, nil
}

// ticketFor returns the secret that stands for a certificate, and when that expires.
func (f *Found) ticketFor(owner string, certificate, key []byte, token string) (vault.Secret, time.Time, error) {
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return vault.Secret{}, time.Time{}, fmt.Errorf("read its certificate and key: %w", err)
	}
	return vault.NewSecret(f.Certificates.Add(owner, pair, token)), pair.Leaf.NotAfter, nil
}

// dataOrFile returns what a kubeconfig holds in base64 or names by its path, or nil.
func dataOrFile(h Host, data, path string) ([]byte, error) {
	switch {
	case data != "":
		return base64.StdEncoding.DecodeString(strings.TrimSpace(data))
	case path != "":
		return readNamedFile(h, path)
	}
	return nil, nil
}
