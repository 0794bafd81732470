package discover

import (
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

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
	Name string `yaml:"name"`
	User struct {
		Token     string `yaml:"token,omitempty"`
		TokenFile string `yaml:"tokenFile,omitempty"`
		// Without these the agent would have more rights than the user works with.
		Impersonation impersonation `yaml:",inline"`
	} `yaml:"user"`
}

type impersonation struct {
	User   string              `yaml:"as,omitempty"`
	UID    string              `yaml:"as-uid,omitempty"`
	Groups []string            `yaml:"as-groups,omitempty"`
	Extra  map[string][]string `yaml:"as-user-extra,omitempty"`
}

var yamlLine = regexp.MustCompile(`line \d+`)

func decodeKubeconfig(data []byte, value any) error {
	err := yaml.Unmarshal(data, value)
	if err == nil {
		return nil
	}
	// The library's own message may quote a token.
	if line := yamlLine.FindString(err.Error()); line != "" {
		return fmt.Errorf("not a valid kubeconfig at %s", line)
	}
	return errors.New("not a valid kubeconfig")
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
	config.Clusters, config.Users = slices.Clone(config.Clusters), slices.Clone(config.Users)
	for i := range config.Clusters {
		config.Clusters[i].Cluster.CAData = base64.StdEncoding.EncodeToString(caPEM)
		config.Clusters[i].Cluster.ProxyURL = proxyURL
	}
	for i, user := range config.Users {
		config.Users[i].User.Token = v.Decoy(kubeCredential(user.Name))
	}
	data, err := yaml.Marshal(config)
	if err != nil {
		panic(err) // it holds only strings
	}
	return data
}

func kubeCredential(user string) string { return fmt.Sprintf("kubeconfig user %q", user) }
