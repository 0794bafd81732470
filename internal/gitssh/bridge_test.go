package gitssh

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/gate"
	"drawbar/internal/llm"
	"drawbar/internal/marks"
	"drawbar/internal/policy"
	"drawbar/internal/redact"
	"drawbar/internal/service/git"
	"drawbar/internal/trace"
	"drawbar/internal/upstream"
	"drawbar/internal/vault"
)

// A rig is the real gate and bridge, with a script for ssh, a network that only takes notes, and a person who says no.
type rig struct {
	*Bridge
	host    host.Host
	leadsTo netip.Addr
	dialled []string
	asked   []string
}

func newRig(t *testing.T, session string) *rig {
	const settings = `#!/bin/sh
		case "$*" in *' -G '*) for last; do :; done; echo "hostname ${last#*@}"; echo port 22; exit; esac
		echo $$ >~/pid; `
	r := &rig{leadsTo: netip.MustParseAddr("93.184.216.34"), host: newHost(t, map[string]string{"bin/ssh": settings + session})}
	v, err := vault.Open(t.TempDir(), []vault.Credential{{Name: "KEY", Secret: vault.NewSecret("madeupmadeupmadeup0123456789")}})
	must(t, err)
	g := gate.New(gate.Options{
		SpoolDir: t.TempDir(), Services: []flow.Service{git.Service{}}, Models: llm.NewReader(), Vault: v, Consent: r, Recorder: r, Now: time.Now,
		Redactor: redact.New([]byte("key"), nil, v.IsDecoy, v.SpelledIn), Marks: marks.Open(t.TempDir(), ""),
		Standing: func(*flow.Request) flow.Standing { return flow.Stranger },
	}, gate.Settings{Rules: &policy.Rules{}, ConsentTimeout: time.Minute, Upstream: upstream.New(upstream.Options{Network: r})})
	r.Bridge = New(Options{Gate: g, Rules: g.Rules, Vault: v, Host: r.host, Remotes: []Server{{Host: "own.example"}}, Tell: func(string) {}})
	return r
}

func (r *rig) Dial(_ context.Context, address string, vet func(netip.Addr) error) (net.Conn, error) {
	r.dialled = append(r.dialled, address)
	conn, _ := net.Pipe()
	return conn, vet(r.leadsTo)
}

func (r *rig) Ask(_ context.Context, questions []flow.Question, _ []flow.Choice) (string, flow.Answer, flow.Person) {
	r.asked = append(r.asked, questions[0].Title)
	return "id", flow.Deny, flow.Person{Name: "ana", Via: "terminal"}
}

func (*rig) Own() ([]netip.Addr, error)            { return nil, nil }
func (*rig) Record(uint64, trace.Payload)          {}
func (*rig) RecordNow(uint64, trace.Payload) error { return nil }

func (r *rig) fetch(ctx context.Context, destination, input string) (string, error) {
	var output bytes.Buffer
	err := Client{Transport: r.Bridge, Protocol: "version=2", Stdin: strings.NewReader(input), Stdout: &output}.
		Run(ctx, []string{destination, "git-upload-pack 'shop'"})
	return output.String(), err
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q", err, text)
	}
}

const (
	greeting = "000eversion 2\n0000"
	greet    = "printf '000eversion 2\\n0000'\n"
	listRefs = "0014command=ls-refs\n0000"
)

func TestTheNetworkRulesComeBeforeAnyConnection(t *testing.T) {
	r := newRig(t, greet)
	_, err := r.fetch(t.Context(), "git@new.example", "")
	wantError(t, err, "blocked by Drawbar Guardrails")
	_, err = r.fetch(t.Context(), r.Vault.Decoy("KEY")+"@own.example", "")
	wantError(t, err, "credential KEY may not be sent")
	if len(r.dialled) > 0 || !slices.Equal(r.asked, []string{"Request to a new host, new.example:22"}) {
		t.Errorf("dialled %q, asked %q", r.dialled, r.asked)
	}
}

func TestTheWorkspacesOwnRemoteAsksOnlyAtAPrivateAddress(t *testing.T) {
	r := newRig(t, greet)
	if output, err := r.fetch(t.Context(), "git@own.example", "0000"); output != greeting || err != nil || len(r.asked) > 0 {
		t.Errorf("got %q, %v, after %q", output, err, r.asked)
	}
	must(t, os.Remove(r.host.Home+"/pid"))
	r.leadsTo = netip.MustParseAddr("10.0.0.7")
	_, err := r.fetch(t.Context(), "git@own.example", "0000")
	wantError(t, err, "at the private address 10.0.0.7")
	if _, err := os.Stat(r.host.Home + "/pid"); err == nil {
		t.Error("ssh was started")
	}
}

func TestEachCommandOfASessionIsJudged(t *testing.T) {
	r := newRig(t, greet+"head -c 24 >~/got; printf 0000; cat >>~/got")
	output, err := r.fetch(t.Context(), "own.example", listRefs+"0011command=drop\n0000")
	wantError(t, err, "unknown git command command=drop")
	if got, _ := os.ReadFile(r.host.Home + "/got"); string(got) != listRefs+"0000" || output != greeting+"0000" {
		t.Errorf("the server got %q, and git %q", got, output)
	}
}

func TestGitIsClassedAsGitOnAHostThatAnotherServiceShares(t *testing.T) {
	r := newRig(t, greet+"head -c 24 >/dev/null; printf 0000; cat >/dev/null")
	r.Rules().Endpoints = []policy.Endpoint{{Host: flow.HostPattern{Host: "own.example"}, Service: "clickhouse"}}
	if output, err := r.fetch(t.Context(), "own.example", listRefs); output != greeting+"0000" || err != nil || len(r.asked) > 0 {
		t.Errorf("got %q, %v, after %q", output, err, r.asked)
	}
}

func TestABrokenAnswerCannotPassForAWholeOne(t *testing.T) {
	for session, want := range map[string]string{
		greet + "head -c 24 >/dev/null; printf 0008ab; printf 'lost\\033[2J' >&2; exit 255": `ssh failed: lost<U+001B>[2J`,
		"echo This account is not available":                                                "not the length of a pkt-line",
		"exit 0":                                                                            "it gave no reason",
	} {
		_, err := newRig(t, session).fetch(t.Context(), "own.example", listRefs)
		wantError(t, err, want)
	}
}

func TestASessionThatNeverLogsInEndsWithItsClient(t *testing.T) {
	r := newRig(t, "exec sleep 600")
	ctx, leave := context.WithCancel(t.Context())
	pid := 0
	go func() {
		defer leave()
		for ; pid == 0 && ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			text, _ := os.ReadFile(r.host.Home + "/pid")
			pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		}
	}()
	_ = Client{Transport: r.Bridge, Stdin: strings.NewReader(""), Stdout: io.Discard}.Run(ctx, []string{"own.example", "git-upload-pack 'shop'"})
	<-ctx.Done()
	if r.Close(); syscall.Kill(pid, 0) == nil {
		t.Error("ssh is still running")
	}
}

func TestPastItsLimitsTheBridgeSaysWhich(t *testing.T) {
	r := newRig(t, greet+"cat >/dev/null")
	const size = 0x8000
	_, err := r.fetch(t.Context(), "own.example", strings.Repeat("8000"+strings.Repeat("a", size-4), maxCommand/size+1)+"0000")
	wantError(t, err, "the limit is 32 MiB")

	r = newRig(t, greet)
	for range maxConversations {
		r.slots <- struct{}{}
	}
	_, err = r.fetch(t.Context(), "own.example", "0000")
	wantError(t, err, "64 git commands")
}
