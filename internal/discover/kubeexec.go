package discover

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"drawbar/internal/discover/host"
	"drawbar/internal/vault"
)

// kubeExec is a plugin that logs in to a cluster, by the API client.authentication.k8s.io.
type kubeExec struct {
	APIVersion  string                         `yaml:"apiVersion"`
	Command     string                         `yaml:"command"`
	Args        []string                       `yaml:"args"`
	Env         []struct{ Name, Value string } `yaml:"env"`
	Interactive string                         `yaml:"interactiveMode"`
	ClusterInfo bool                           `yaml:"provideClusterInfo"`
}

func (f *Found) execPlugin(h Host, owner string, plugin kubeExec, cluster kubeCluster) (fetch, error) {
	switch {
	case plugin.Command == "":
		return nil, errors.New("its plugin has no command")
	case plugin.Interactive == "Always":
		return nil, errors.New("its plugin needs the terminal, which the agent has")
	}
	return func(ctx context.Context) (vault.Secret, time.Time, error) {
		helper, err := plugin.helper(h, cluster)
		var output []byte
		if err == nil {
			output, err = h.Ask(ctx, helper)
		}
		if err != nil {
			return vault.Secret{}, time.Time{}, err
		}
		var answer struct {
			Status struct {
				Token, ClientCertificateData, ClientKeyData string
				ExpirationTimestamp                         time.Time
			}
		}
		if json.Unmarshal(output, &answer) != nil {
			return vault.Secret{}, time.Time{}, fmt.Errorf("%s did not print an ExecCredential", plugin.Command)
		}
		got := answer.Status
		if got.ClientCertificateData == "" {
			return vault.NewSecret(got.Token), got.ExpirationTimestamp, nil
		}
		ticket, expiry, err := f.ticketFor(owner, []byte(got.ClientCertificateData), []byte(got.ClientKeyData), got.Token)
		if !got.ExpirationTimestamp.IsZero() && got.ExpirationTimestamp.Before(expiry) {
			expiry = got.ExpirationTimestamp
		}
		return ticket, expiry, err
	}, nil
}

func (p kubeExec) helper(h Host, cluster kubeCluster) (host.Helper, error) {
	helper := host.Helper{Command: append([]string{p.Command}, p.Args...)}
	for _, variable := range p.Env {
		helper.Env = append(helper.Env, variable.Name+"="+variable.Value)
	}
	if err := h.CheckCommand(helper.Env...); err != nil {
		return helper, err
	}
	spec := map[string]any{"interactive": false}
	if settings := cluster.Cluster; p.ClusterInfo {
		authority, _ := dataOrFile(h, settings.CAData, settings.CAFile) // reported at the start
		info := map[string]any{"server": settings.Server, "tls-server-name": settings.ServerName, "certificate-authority-data": authority}
		for _, extension := range settings.Extensions {
			if extension.Name == "client.authentication.k8s.io/exec" {
				info["config"] = extension.Extension
			}
		}
		spec["cluster"] = info
	}
	request, err := json.Marshal(map[string]any{"kind": "ExecCredential", "apiVersion": p.APIVersion, "spec": spec})
	helper.Env = append(helper.Env, "KUBERNETES_EXEC_INFO="+string(request))
	return helper, err
}
