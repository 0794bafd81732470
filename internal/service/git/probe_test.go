package git

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	pt "drawbar/internal/service/git/packtest"
	"drawbar/internal/service/git/pktline"
)

// Each history is a random graph. The server has part of it, and git packs the rest
// in a random way. Git's own merge-base and rev-list say what the class must be.
func TestRandomHistoriesAreClassedAsGitJudgesThem(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w, random := newWorld(t), rand.New(rand.NewPCG(seed, 0))
			w.with(func() { w.onlyV0 = seed == 3 })
			const size, onServer = 24, 14
			w.feed(w.work, randomHistory(random, size), "fast-import")
			ids := strings.Fields(w.git("for-each-ref", "--format=%(objectname)", "refs/heads/c??"))
			args, exclude := []string{"push", w.bare}, ""
			for i := range onServer {
				args, exclude = append(args, fmt.Sprintf("c%02d", i)), exclude+"^"+ids[i]+"\n"
			}
			w.git(args...)
			if seed%2 == 1 {
				w.git("repack", "-adfb")
			}
			for range 15 {
				from, to := ids[random.IntN(onServer)], ids[random.IntN(size)]
				options := []string{"pack-objects", "--revs", "--stdout", "--thin", "--delta-base-offset"}[:3+random.IntN(3)]
				packData := w.feed(w.work, to+"\n"+[]string{exclude, exclude, "^" + from + "\n", ""}[random.IntN(4)], options...)
				ops := Service{}.Inspect(flowtest.Request(t, "POST", w.url+"/git-receive-pack",
					append(lines(from+" "+to+" refs/heads/main"), packData...)))
				_, status := w.try("merge-base", "--is-ancestor", from, to)
				if status != 0 && ops[0].Effect != flow.Destructive {
					t.Fatalf("%s to %s is no fast-forward, but the pack gave %s", from, to, describe(ops))
				}
				want := "write: "
				if status != 0 {
					want = "destructive: force-push to main in acme/Shop, discarding " + w.git("rev-list", "--count", to+".."+from) + " commit"
				}
				if got := describe(w.settle(ops)); !strings.HasPrefix(got, want) {
					t.Fatalf("%s to %s: got %q, want %q", from, to, got, want)
				}
			}
		})
	}
}

// randomHistory has messages alike enough for git to store commits as deltas.
func randomHistory(random *rand.Rand, size int) string {
	var script strings.Builder
	for i := range size {
		message := fmt.Sprint(i, strings.Repeat(" and so on, at length", 20+random.IntN(20)))
		fmt.Fprintf(&script, "commit refs/heads/c%02d\nmark :%d\ncommitter A <a@example.com> %d +0000\ndata %d\n%s\n",
			i, i+1, 1000+i, len(message), message)
		if i > 0 && random.IntN(12) > 0 {
			fmt.Fprintf(&script, "from :%d\n", i-random.IntN(min(i, 3)))
			if random.IntN(4) == 0 {
				fmt.Fprintf(&script, "merge :%d\n", 1+random.IntN(i))
			}
		}
		if random.IntN(4) > 0 {
			fmt.Fprintf(&script, "M 100644 inline file\ndata %d\n%s\n", len(message), message)
		}
	}
	return script.String()
}

func unprovenPush(t testing.TB) flow.Operation {
	return Service{}.Inspect(pushRequest(t, moveMain(pt.FakeID("b"), pt.Of())))[0]
}

func TestOnlyAnEmptyPackFromTheServerIsProof(t *testing.T) {
	for _, c := range []struct {
		status int
		answer string
		probes int
	}{
		{200, "", 2},
		{200, "0000", 2},
		{200, "000dpackfile\n0000", 2},
		{200, "000dpackfile\n000f\x01PACK\x00\x00\x00\x02\x00\x00", 2},
		{200, "000dpackfile\n0011\x02PACK\x00\x00\x00\x02\x00\x00\x00\x000000", 2},
		{200, "<html>Sign in</html>", 2},
		{500, "000dpackfile\n0011\x01PACK\x00\x00\x00\x02\x00\x00\x00\x000000", 2},
		{401, "", 1},
	} {
		op, probes := unprovenPush(t), 0
		for ; op.Probe != nil; probes++ {
			op = op.Probe.Settle(c.status, strings.NewReader(c.answer))
		}
		if got := describe([]flow.Operation{op}); got != "destructive: possible force-push to main in acme/shop" || probes != c.probes {
			t.Errorf("%d %q gave %q after %d probes", c.status, c.answer, got, probes)
		}
	}
}

func TestTheProbeGoesToTheRepositoryAsItWasSpelled(t *testing.T) {
	r := flowtest.Request(t, "POST", "https://git.test/a/Team%2FShop.git/git-receive-pac%6B/", moveMain(pt.FakeID("b"), pt.Of()))
	if got := (Service{}).Inspect(r)[0].Probe.URL.RequestURI(); got != "/a/Team%2FShop.git/git-upload-pack" {
		t.Errorf("got %s", got)
	}
}

func TestTheProbeClaimsOnlyAncestorsOfTheNewCommit(t *testing.T) {
	amend, unrelated := pt.Commit("amend", pt.FakeID("b")), pt.Commit("unrelated", tip)
	content := append(lines("shallow "+tip, tip+" "+pt.ID(amend)+" refs/heads/main"), pt.Of(amend, unrelated)...)
	want := "0012command=fetch\n0001" + string(lines("no-progress\n", "ofs-delta\n",
		"want "+tip+"\n", "have "+pt.FakeID("b")+"\n", "have "+pt.ID(amend)+"\n", "done\n"))
	if got := (Service{}).Inspect(pushRequest(t, content))[0].Probe.Body; string(got) != want {
		t.Errorf("got %q", got)
	}
}

func TestAnAnswerTooLargeToCountIsAskedForAgainWithoutFiles(t *testing.T) {
	old := pt.Commit("lost")
	op := Service{}.Inspect(pushRequest(t, append(lines(pt.ID(old)+" "+tip+" refs/heads/main"), pt.Of()...)))[0]
	endless := pktline.AppendBand(nil, pktline.BandData, pt.Header(1))
	endless = pktline.AppendBand(endless, pktline.BandProgress, make([]byte, maxAnswer))
	op = op.Probe.Settle(http.StatusOK, bytes.NewReader(endless))
	if op.Summary != "force-push to main in acme/shop" || !bytes.Contains(op.Probe.Body, []byte("filter tree:0")) {
		t.Fatalf("got %+v", op)
	}
	if op = op.Probe.Settle(http.StatusOK, answer(pt.Of(old))); !strings.HasSuffix(op.Summary, "discarding 1 commit") || op.Probe != nil {
		t.Errorf("got %+v", op)
	}
}

func FuzzAnswers(f *testing.F) {
	for _, packData := range [][]byte{pt.Of(), pt.Of(pt.Commit("m"))} {
		seed, _ := io.ReadAll(answer(packData))
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, wire []byte) {
		op := unprovenPush(t).Probe.Settle(http.StatusOK, bytes.NewReader(wire))
		data, _ := io.ReadAll(pktline.DataBand(bytes.NewReader(wire)))
		if op.Effect != flow.Destructive && (len(data) < 12 || string(data[8:12]) != "\x00\x00\x00\x00") {
			t.Fatalf("%q made it a %s", wire, op.Effect)
		}
	})
}
