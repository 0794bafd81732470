package discover

import (
	"encoding/base64"
	"slices"

	"drawbar/internal/vault"
)

// kubeconfig holds the fields that we use. What is written for the client is
// built from them anew, so a secret in any other field cannot reach it.
type kubeconfig struct {
	APIVersion     string        `yaml:"apiVersion"`
	Kind           string        `yaml:"kind"`
	CurrentContext string        `yaml:"current-context"`
	Clusters       []kubeCluster `yaml:"clusters"`
	Contexts       []kubeContext `yaml:"contexts"`
	Users          []kubeUser    `yaml:"users"`
}

type kubeCluster struct {
	Name    string `yaml:"name"`
	Cluster struct {
		Server     string `yaml:"server"`
		CAFile     string `yaml:"certificate-authority,omitempty"`
		CAData     string `yaml:"certificate-authority-data,omitempty"`
		ServerName string `yaml:"tls-server-name,omitempty"`
		Insecure   bool   `yaml:"insecure-skip-tls-verify,omitempty"`
		ProxyURL   string `yaml:"proxy-url,omitempty"`
		Extensions []struct {
			Name      string
			Extension any
		} `yaml:"extensions,omitempty"`
	} `yaml:"cluster"`
}

type kubeContext struct {
	Name    string `yaml:"name"`
	Context struct {
		Cluster   string `yaml:"cluster"`
		User      string `yaml:"user,omitempty"`
		Namespace string `yaml:"namespace,omitempty"`
	} `yaml:"context"`
}

type kubeUser struct {
	Name string    `yaml:"name"`
	User kubeLogin `yaml:"user"`

	file string // that defines it
}

type kubeLogin struct {
	Token     string    `yaml:"token,omitempty"`
	TokenFile string    `yaml:"tokenFile,omitempty"`
	Username  string    `yaml:"username,omitempty"`
	Password  string    `yaml:"password,omitempty"`
	CertFile  string    `yaml:"client-certificate,omitempty"`
	CertData  string    `yaml:"client-certificate-data,omitempty"`
	KeyFile   string    `yaml:"client-key,omitempty"`
	KeyData   string    `yaml:"client-key-data,omitempty"`
	Exec      *kubeExec `yaml:"exec,omitempty"`

	AuthProvider *struct{ Config map[string]string } `yaml:"auth-provider,omitempty"`
	// Without these the agent would have more rights than the user works with.
	Impersonation impersonation `yaml:",inline"`
}

type impersonation struct {
	User   string              `yaml:"as,omitempty"`
	UID    string              `yaml:"as-uid,omitempty"`
	Groups []string            `yaml:"as-groups,omitempty"`
	Extra  map[string][]string `yaml:"as-user-extra,omitempty"`
}

// Kubeconfig returns a kubeconfig for the client, with decoys for tokens and
// caPEM as every cluster's authority, or nil if the user has no cluster.
// proxyURL is written into it, since kubectl ignores the proxy variables for a
// cluster on loopback; "" leaves it to those variables.
func (f *Found) Kubeconfig(v *vault.Vault, caPEM []byte, proxyURL string) []byte {
	if f.kube == nil {
		return nil
	}
	config := *f.kube
	config.Clusters, config.Users = slices.Clone(config.Clusters), nil
	for i := range config.Clusters {
		config.Clusters[i].Cluster.CAData = base64.StdEncoding.EncodeToString(caPEM)
		config.Clusters[i].Cluster.ProxyURL = proxyURL
	}
	for _, user := range f.kube.Users {
		switch decoy := v.Decoy(kubeCredential(user.Name)); {
		case decoy == "":
			continue
		case user.User.Username != "":
			user.User.Password = decoy
		default:
			user.User.Token = decoy
		}
		config.Users = append(config.Users, user)
	}
	// With no user, kubectl would prompt for one.
	config.Contexts = slices.DeleteFunc(slices.Clone(config.Contexts), func(c kubeContext) bool {
		return c.Context.User != "" && v.Decoy(kubeCredential(c.Context.User)) == ""
	})
	return encodeYAML(config)
}
