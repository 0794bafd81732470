package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"drawbar/internal/ca"
	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/guest"
)

func (a *app) caCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "ca",
		Short: "Print the CA certificate, made on first use",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			stateDir, err := a.stateDir()
			if err != nil {
				return err
			}
			authority, err := ca.Open(stateDir)
			if err != nil {
				return err
			}
			_, err = a.stdout.Write(authority.PEM())
			return err
		},
	}
}

func (a *app) envCommand() *cobra.Command {
	var proxyAddress, dir string
	command := &cobra.Command{
		Use:     "env",
		Short:   "Print export lines for a client of serve, decoys included",
		Example: "  eval \"$(drawbar env)\"\n  drawbar env --proxy 172.17.0.1:8877 --dir /srv/agent-files",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			env, err := a.clientEnv(proxyAddress, dir)
			if err != nil {
				return err
			}
			var lines strings.Builder
			for _, entry := range env {
				name, value, _ := strings.Cut(entry, "=")
				fmt.Fprintf(&lines, "export %s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`))
			}
			_, err = a.stdout.WriteString(lines.String())
			return err
		},
	}
	command.Flags().StringVar(&proxyAddress, "proxy", "", "the proxy's `ADDR` as the client reaches it (default: where serve last listened)")
	command.Flags().StringVar(&dir, "dir", "", "write the client's certificate and files of decoys to `FOLDER` (default: in the state folder)")
	return command
}

func (a *app) clientEnv(proxyAddress, dir string) ([]string, error) {
	in, err := a.openInstall("", "")
	if err != nil {
		return nil, err
	}
	proxyURL, err := serveURL(in.dirs.State, proxyAddress)
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(cmp.Or(dir, filepath.Join(in.dirs.State, "client"))); err != nil {
		return nil, err
	}
	trustStore, err := in.authority.JavaTrustStore()
	if err != nil {
		return nil, err
	}
	caFile, trustStoreFile := filepath.Join(dir, "drawbar-ca.pem"), filepath.Join(dir, "drawbar-ca.p12")
	files := map[string][]byte{caFile: in.authority.PEM(), trustStoreFile: trustStore}
	supply := in.supplyFor(proxyURL)
	env := slices.Concat(guest.ProxyEnv(proxyURL, caFile, caFile, trustStoreFile), []string{proxyVariable + "=" + proxyURL}, supply.Env)
	for _, file := range supply.Files {
		path := filepath.Join(dir, "drawbar-"+file.Name)
		files[path], env = file.Content, append(env, file.Variable+"="+path)
	}
	home := filepath.Join(dir, "drawbar-home")
	for _, variable := range slices.Sorted(maps.Keys(supply.Places)) {
		env = append(env, variable+"="+filepath.Join(home, supply.Places[variable]))
		for name, content := range supply.Home {
			if host.Within(name, supply.Places[variable]) {
				files[filepath.Join(home, name)] = content
			}
		}
	}

	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	// The client may be able to write here, and must not lead us out by a link.
	folder, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	for path, content := range files {
		mode := os.FileMode(0o644) // a container's user reads the certificates
		if path != caFile && path != trustStoreFile {
			mode = 0o600 // the kubeconfig may hold the proxy's token
		}
		name, err := filepath.Rel(dir, path)
		if err == nil {
			err = errors.Join(folder.MkdirAll(filepath.Dir(name), 0o755), folder.WriteFile(name, content, mode))
		}
		if err != nil {
			return nil, err
		}
	}
	return lastWins(env), nil
}

// serveURL returns the proxy's URL for a client that reaches it at proxyAddress, which may be "".
func serveURL(stateDir, proxyAddress string) (string, error) {
	last, _ := os.ReadFile(lastListenFile(stateDir)) // missing until serve has run
	listen, err := flow.ParseTarget(cmp.Or(string(last), defaultListen), false)
	if err != nil {
		return "", fmt.Errorf("read %s: %w", lastListenFile(stateDir), err)
	}
	reach := listen
	if ip, err := netip.ParseAddr(listen.Host); err == nil && ip.IsUnspecified() {
		reach.Host = "127.0.0.1"
	}
	if proxyAddress != "" {
		if reach, err = flow.ParseTarget(strings.TrimPrefix(proxyAddress, "http://"), false); err != nil {
			return "", fmt.Errorf("read --proxy: %w", err)
		}
	}
	if listen.Loopback() {
		listen = reach // serve may not have been started yet
	}
	u := url.URL{Scheme: "http", Host: reach.Addr()}
	token, err := serveToken(stateDir, listen)
	if token != "" {
		u.User = url.UserPassword("drawbar", token)
	}
	return u.String(), err
}
