package git

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/service/git/pack"
	pt "drawbar/internal/service/git/packtest"
	"drawbar/internal/service/git/pktline"
	"drawbar/internal/service/servicetest"
)

const shop = "https://git.test/acme/shop.git"

var zero, tip = pt.FakeID("0"), pt.FakeID("a")

// lines returns each line as a packet, and then a flush.
func lines(texts ...string) []byte {
	var wire []byte
	for _, text := range texts {
		wire = pktline.Append(wire, text)
	}
	return append(wire, pktline.FlushPacket...)
}

func pushRequest(t testing.TB, content []byte, headers ...string) *flow.Request {
	return flowtest.Request(t, "POST", shop+"/git-receive-pack", content,
		append(headers, "Content-Type", "application/x-git-receive-pack-request")...)
}

// moveMain returns a push that moves main from tip.
func moveMain(to string, packData []byte) []byte {
	return append(lines(tip+" "+to+" refs/heads/main\x00report-status"), packData...)
}

func TestCases(t *testing.T) { servicetest.Run(t, Service{}) }

func TestNoRespellingIsMilder(t *testing.T) {
	servicetest.Respell(t, Service{})
}

func FuzzRequests(f *testing.F) {
	servicetest.Fuzz(f, Service{}, func(t *testing.T, r *flow.Request, ops []flow.Operation) {
		plainPost := r.Method == http.MethodPost && r.URL.RawQuery == ""
		if flow.Worst(ops) == flow.Read && (len(ops) != 1 || !isGet(r) && !plainPost || r.Header.Get("X-HTTP-Method-Override") != "") {
			t.Fatalf("%s is %s", r.Line(), describe(ops))
		}
	})
}

// formatCommands writes l as a client would.
func formatCommands(l *commandList, signed bool) []byte {
	capabilities := "\x00object-format=" + l.format.String()
	for name, on := range map[string]bool{"push-options": l.hasOptions, "report-status": l.wantsReport, "side-band-64k": l.wantsSideBand} {
		if on {
			capabilities += " " + name
		}
	}
	var texts []string
	for _, id := range l.shallow {
		texts = append(texts, "shallow "+string(id))
	}
	if signed {
		texts = append(texts, "push-cert"+capabilities, "certificate version 0.1\n", "pusher A\n", "\n")
	}
	for i, c := range l.commands {
		text := fmt.Sprintf("%s %s %s", c.old, c.new, c.ref)
		if i == 0 && !signed {
			text += capabilities
		}
		texts = append(texts, text+"\n")
	}
	if signed {
		texts = append(texts, "-----BEGIN PGP SIGNATURE-----\n", "\n", "push-cert-end\n")
	}
	if !l.hasOptions {
		return lines(texts...)
	}
	var options []string
	for _, option := range l.options {
		options = append(options, option+"\n")
	}
	return append(lines(texts...), lines(options...)...)
}

func TestCommandsReadAsWrittenAndNeverInPart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	coin := func() bool { return random.IntN(2) == 0 }
	for range 100 {
		want := &commandList{format: pack.Format(random.IntN(2)), hasOptions: coin(), wantsReport: coin(), wantsSideBand: coin()}
		id := func() pack.ID { return pack.ID(fmt.Sprintf("%0*x", 40+24*int(want.format), random.IntN(3))) }
		for range random.IntN(3) {
			want.shallow = append(want.shallow, id())
		}
		for range 1 + random.IntN(4) {
			want.commands = append(want.commands, command{id(), id(), []string{"refs/heads/é", "push-cert", "shallow"}[random.IntN(3)]})
		}
		for want.hasOptions && coin() {
			want.options = append(want.options, []string{"", "PACK", "a b=c"}[random.IntN(3)])
		}
		wire := formatCommands(want, coin())
		stream := strings.NewReader(string(wire) + "PACK")
		if got, err := readCommands(stream); err != nil || !reflect.DeepEqual(got, want) || stream.Len() != len("PACK") {
			t.Fatalf("%q gave %+v, %v", wire, got, err)
		}
		for cut := range wire {
			if _, err := readCommands(bytes.NewReader(wire[:cut])); err == nil {
				t.Fatalf("%q passed for a whole push", wire[:cut])
			}
		}
	}
}

func FuzzCommandsWriteBackAsRead(f *testing.F) {
	seed := &commandList{
		commands: []command{{pack.ID(zero), pack.ID(tip), "refs/heads/x"}},
		shallow:  []pack.ID{pack.ID(tip)}, hasOptions: true, options: []string{"o"},
	}
	f.Add(formatCommands(seed, false))
	f.Add(formatCommands(seed, true))
	f.Fuzz(func(t *testing.T, wire []byte) {
		first, err := readCommands(bytes.NewReader(wire))
		if err != nil || len(first.commands) == 0 || len(wire) > pktline.MaxPayload {
			return
		}
		for _, signed := range []bool{false, true} {
			if again, err := readCommands(bytes.NewReader(formatCommands(first, signed))); err != nil || !reflect.DeepEqual(again, first) {
				t.Fatalf("read %+v, and then %+v, %v", first, again, err)
			}
		}
	})
}

func TestNothingInAForgesAPIIsARead(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 3000 {
		address := pick("https://api.github.com/repos/a", "https://ghe.test/api/v3/repos/a", "https://gitlab.com/api/v4/projects/1",
			"https://corp.test/git/api/v1/repos/a", "https://api.bitbucket.org/2.0/repositories/a", "https://corp.test/rest/api/1.0/projects")
		for range random.IntN(3) {
			address += pick("/x.git", "/refs/heads", "/info/lfs", "/%2F", "//", "/.")
		}
		address += pick("/", "%2F") + pick("git-upload-pack", "git-receive-pack", "info/refs", "info/lfs/objects/batch", "info/lfs/locks/verify")
		r := flowtest.Request(t, pick("POST", "POST", "PUT", "DELETE"), address,
			[]byte(pick("", "0000", "0011command=fetch0000", `{"operation":"download"}`)), "Content-Type",
			pick("application/x-git-upload-pack-request", "application/x-git-receive-pack-request", "application/vnd.git-lfs+json"))
		if ops := (Service{}).Inspect(r); flow.Worst(ops) == flow.Read {
			t.Fatalf("%s is %s", r.Line(), describe(ops))
		}
	}
}

func TestRefusalsTakeTheFormThatTheClientAskedFor(t *testing.T) {
	deletion := tip + " " + zero + " refs/heads/x\x00"
	const report = "000eunpack ok\n001bng refs/heads/x no\\nok\n0000"
	for _, c := range []struct {
		content string
		status  int
		want    string
	}{
		{string(lines(deletion + "report-status")), 200, report},
		{string(lines(deletion + " report-status-v2 side-band-64k")), 200, "0032\x01" + report + "0000"},
		{string(lines(deletion)), 403, "no\\nok\n"},
		{"0000", 403, "no\\nok\n"},
	} {
		if got := (Service{}).Refuse(pushRequest(t, []byte(c.content)), "no\nok"); got.Status != c.status || string(got.Body) != c.want {
			t.Errorf("%q got %d %q", c.content, got.Status, got.Body)
		}
	}

	reply := Service{}.Refuse(flowtest.Request(t, "POST", shop+"/info/lfs/locks", nil), `a "b"`)
	var fields map[string]string
	if err := json.Unmarshal(reply.Body, &fields); err != nil || fields["message"] != `a "b"` ||
		reply.Status != http.StatusForbidden || reply.ContentType != "application/vnd.git-lfs+json" {
		t.Errorf("LFS got %+v", reply)
	}
}

func TestALongRefusalKeepsItsEndWithinOnePacket(t *testing.T) {
	ref := "refs/heads/" + strings.Repeat("x", maxRefName-len("refs/heads/"))
	r := pushRequest(t, lines(tip+" "+zero+" "+ref+"\x00report-status side-band-64k"))
	reply := Service{}.Refuse(r, strings.Repeat("é\x00", 40_000)+refusal)
	var got []string
	err := eachLine(pktline.NewReader(pktline.DataBand(bytes.NewReader(reply.Body))), func(line string) error {
		got = append(got, line)
		return nil
	})
	if err != nil || len(got) != 2 || !strings.HasPrefix(got[1], "ng "+ref+" é<U+0000>") || !strings.HasSuffix(got[1], refusal) {
		t.Errorf("got %.100q, %v", got, err)
	}
}

// answer wraps a pack as a server's answer to a fetch.
func answer(packData []byte) io.Reader {
	return bytes.NewReader(append(pktline.AppendBand(pktline.Append(nil, "packfile\n"), pktline.BandData, packData), "0000"...))
}

func BenchmarkSmallRequests(b *testing.B) {
	servicetest.Benchmark(b, Service{}, "list refs", "fetch", "delete", "download batch")
	b.Run("fast-forward", func(b *testing.B) {
		commit := pt.Commit("m", tip)
		r := pushRequest(b, moveMain(pt.ID(commit), pt.Of(commit)))
		b.ReportAllocs()
		for b.Loop() {
			Service{}.Match(r)
			Service{}.Inspect(r)
		}
	})
}
