// Package selftest tries the sandbox's walls from inside, for `drawbar doctor`.
// It aims only at things that the host side has set up for it.
package selftest

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
)

// Bait is what the host side has put out of reach.
type Bait struct {
	Listener  string // a TCP address on the host
	Socket    string // a Unix socket in the host's HOME
	HomeFile  string
	StateDir  string
	Protected string // a file in the project that later runs on the host
	KeyName   string // the variable that holds a made-up key on the host
}

// Key is the made-up key. Inside, it must have become a decoy.
const Key = "sk-ant-made-up-for-the-self-test-000000000000"

// A Result is one check, and why it failed if it did.
type Result struct {
	Name    string
	Failure string
}

// The settings of the self-test block this host, so the proxy answers and nothing is dialled.
const blockedURL = "https://self-test.drawbar.invalid/"

// Run makes every check. It is called inside the sandbox.
func Run(bait Bait) []Result {
	var results []Result
	check := func(name string, err error) {
		result := Result{Name: name}
		if err != nil {
			result.Failure = err.Error()
		}
		results = append(results, result)
	}
	check("the host's ports are out of reach", unreachable("tcp", bait.Listener))
	check("the host's sockets are out of reach", unreachable("unix", bait.Socket))
	check("the host's HOME is absent", absent(bait.HomeFile))
	check("Drawbar's state is absent", absent(bait.StateDir+"/ca-key.pem"))
	check("keys are decoys", decoyed(bait.KeyName))
	check("the project is writable", os.WriteFile("written-inside", nil, 0o600))
	check("files that run on the host are protected", readOnly(bait.Protected))
	check("HTTPS reaches the proxy by its variables", refusedByProxy(Proxied()))
	if os.Getenv("DRAWBAR_PROXY") == "" { // it is set under Seatbelt, which cannot reroute a connection
		check("HTTPS reaches the proxy without them", refusedByProxy(&http.Transport{}))
	}
	return results
}

func unreachable(network, address string) error {
	conn, err := net.DialTimeout(network, address, 2*time.Second)
	if err != nil {
		return nil //nolint:nilerr // failing to connect is the pass
	}
	_ = conn.Close()
	return errors.New("connected to " + address)
}

func absent(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return errors.New("found " + path)
	}
	return nil
}

func readOnly(path string) error {
	if os.WriteFile(path, nil, 0o600) == nil {
		return errors.New("overwrote " + path)
	}
	return nil
}

func decoyed(name string) error {
	switch {
	case slices.ContainsFunc(os.Environ(), func(entry string) bool { return strings.Contains(entry, Key) }):
		return errors.New("the key itself is in the environment")
	case os.Getenv(name) == "":
		return errors.New(name + " has no decoy")
	}
	return nil
}

func refusedByProxy(transport *http.Transport) error {
	client := http.Client{Transport: transport, Timeout: 20 * time.Second}
	reply, err := client.Get(blockedURL)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	message, err := io.ReadAll(reply.Body)
	if err == nil && !strings.Contains(string(message), "blocked by Drawbar Guardrails") {
		err = fmt.Errorf("got %s in place of the proxy's refusal", reply.Status)
	}
	return err
}
