package discover

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

// mergedKubeconfig is every file of KUBECONFIG. As in kubectl, the first to define a name wins.
type mergedKubeconfig struct {
	current  string
	clusters map[string]kubeCluster
	contexts map[string]kubeContext
	users    map[string]kubeUser
}

func (f *Found) readKubeconfigs(h Host) mergedKubeconfig {
	paths := filepath.SplitList(h.Getenv("KUBECONFIG"))
	if len(paths) == 0 {
		paths = []string{filepath.Join(h.Dir("", ".kube"), "config")}
	}
	all := mergedKubeconfig{"", map[string]kubeCluster{}, map[string]kubeContext{}, map[string]kubeUser{}}
	for _, path := range slices.Backward(paths) {
		var file kubeconfig
		if absolute, err := filepath.Abs(path); err == nil && path != "" {
			path = absolute // plugins run in another folder
		}
		if path == "" || !f.load(h, path, decodeYAML, &file) {
			continue
		}
		beside := func(name string) string {
			if name == "" || filepath.IsAbs(name) {
				return name
			}
			return filepath.Join(filepath.Dir(path), name)
		}
		all.current = cmp.Or(file.CurrentContext, all.current)
		for _, cluster := range file.Clusters {
			cluster.Cluster.CAFile = beside(cluster.Cluster.CAFile)
			all.clusters[cluster.Name] = cluster
		}
		for _, context := range file.Contexts {
			all.contexts[context.Name] = context
		}
		for _, user := range file.Users {
			u := &user.User
			user.file, u.TokenFile, u.CertFile, u.KeyFile = path, beside(u.TokenFile), beside(u.CertFile), beside(u.KeyFile)
			if u.Exec != nil && strings.Contains(u.Exec.Command, "/") {
				u.Exec.Command = beside(u.Exec.Command)
			}
			all.users[user.Name] = user
		}
	}
	return all
}

func (f *Found) findClusters(h Host) {
	all := f.readKubeconfigs(h)
	if len(all.clusters) == 0 {
		return
	}
	// A current context that is left out stays current, so that kubectl fails
	// rather than act on another cluster.
	f.kube = &kubeconfig{APIVersion: "v1", Kind: "Config", CurrentContext: all.current}
	targets := map[string]flow.Target{}
	for _, name := range slices.Sorted(maps.Keys(all.clusters)) {
		if target, ok := f.addCluster(h, all.clusters[name]); ok {
			targets[name] = target
		}
	}

	// A token goes only to the clusters that a context pairs it with.
	hosts, clusterOf := map[string]flow.Hosts{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(all.contexts)) {
		context := all.contexts[name].Context
		target := targets[context.Cluster]
		if target.TLS && !hosts[context.User].Match(target) {
			hosts[context.User] = append(hosts[context.User], flow.Exactly(target))
		}
		if target.TLS && (clusterOf[context.User] == "" || name == all.current) {
			clusterOf[context.User] = context.Cluster // the one that its plugin is told of
		}
	}
	loggedIn := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		loggedIn[name] = f.addKubeUser(h, all.users[name], hosts[name], all.clusters[clusterOf[name]])
	}

	var leftOut []string
	for _, name := range slices.Sorted(maps.Keys(all.contexts)) {
		context := all.contexts[name]
		switch target, ok := targets[context.Context.Cluster]; {
		case !ok:
		case !target.TLS: // kubectl logs in only over TLS
			context.Context.User = ""
			fallthrough
		case loggedIn[context.Context.User]:
			f.kube.Contexts = append(f.kube.Contexts, context)
		default:
			leftOut = append(leftOut, plain.Quote(name))
		}
	}
	if len(leftOut) > 0 {
		f.problem("kubeconfig contexts whose user has no credential are left out: %s",
			plain.Clip(strings.Join(leftOut, ", "), 400))
	}
}

func (f *Found) addCluster(h Host, cluster kubeCluster) (flow.Target, bool) {
	settings := cluster.Cluster
	if !strings.Contains(settings.Server, "://") {
		settings.Server = "https://" + settings.Server
	}
	server, err := parseBase(settings.Server)
	if err != nil {
		f.problem("the server of kubeconfig cluster %q is ignored: %v", cluster.Name, err)
		return flow.Target{}, false
	}
	f.guard("kubernetes", flow.Exactly(server.target))

	roots, err := clusterRoots(h, cluster)
	switch {
	case err != nil:
		f.problem("read the certificate authority of kubeconfig cluster %q: %v", cluster.Name, err)
	case settings.Insecure:
		f.problem("kubeconfig cluster %q skips TLS verification, which Drawbar never does: give it a certificate-authority", cluster.Name)
	case settings.ProxyURL != "":
		f.problem("the proxy-url of kubeconfig cluster %q is not used", cluster.Name)
	}
	if len(roots) > 0 || settings.ServerName != "" {
		f.trust(Trust{Host: flow.Exactly(server.target), Roots: roots, ServerName: settings.ServerName})
	}

	client := kubeCluster{Name: cluster.Name}
	client.Cluster.Server = server.String()
	f.kube.Clusters = append(f.kube.Clusters, client)
	return server.target, true
}

// trust keeps one entry a host. A local cluster made anew on the same port leaves two in a kubeconfig.
func (f *Found) trust(t Trust) {
	if i := slices.IndexFunc(f.Trust, func(known Trust) bool { return known.Host == t.Host }); i >= 0 {
		f.Trust[i].Roots = append(f.Trust[i].Roots, t.Roots...)
		f.Trust[i].ServerName = cmp.Or(f.Trust[i].ServerName, t.ServerName)
		return
	}
	f.Trust = append(f.Trust, t)
}

func clusterRoots(h Host, cluster kubeCluster) (roots []*x509.Certificate, err error) {
	if cluster.Cluster.CAData+cluster.Cluster.CAFile == "" {
		return nil, nil
	}
	data, err := dataOrFile(h, cluster.Cluster.CAData, cluster.Cluster.CAFile)
	if err != nil {
		return nil, err
	}
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if root, err := x509.ParseCertificate(block.Bytes); err == nil {
			roots = append(roots, root)
		}
	}
	if len(roots) == 0 {
		return nil, errors.New("it holds no PEM certificate")
	}
	return roots, nil
}
