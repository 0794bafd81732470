package git

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/service/git/pack"
	pt "drawbar/internal/service/git/packtest"
)

func TestForgedAncestryProvesNothing(t *testing.T) {
	child, stranger := pt.Commit("child", tip), pt.Commit("stranger", pt.FakeID("b"))
	inMessage := pt.Commit("parent "+tip+"\n", pt.FakeID("b"))
	grandchild := pt.Commit("grandchild", pt.ID(child))
	var asBlob pt.Pack
	asBlob.Add(pt.TypeBlob, child)
	for name, content := range map[string][]byte{
		"a child of the old commit that is not the new one": moveMain(pt.ID(stranger), pt.Of(child, stranger)),
		"a new id that is not the commit's":                 moveMain(pt.FakeID("b"), pt.Of(child)),
		"a parent line in the message":                      moveMain(pt.ID(inMessage), pt.Of(inMessage)),
		"a file that reads as a commit":                     moveMain(pt.ID(child), asBlob.Bytes()),
		"a shallow commit on the way": append(lines("shallow "+pt.ID(child), tip+" "+pt.ID(grandchild)+" refs/heads/main"),
			pt.Of(grandchild, child)...),
	} {
		if got := describe(Service{}.Inspect(pushRequest(t, content))); got != "destructive: possible force-push to main in acme/shop" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestPushesPastALimitAreDestructiveAndUnread(t *testing.T) {
	large := pt.Commit(strings.Repeat("x", pack.MaxCommitSize/2))
	withPack := func(add func(p *pt.Pack)) []byte {
		var p pt.Pack
		add(&p)
		return moveMain(pt.FakeID("b"), p.Bytes())
	}
	repeated := func(line string, times int) []byte { return lines(slices.Repeat([]string{line}, times)...) }
	creation := zero + " " + tip + " refs/heads/"
	for limit, content := range map[string][]byte{
		"5000000 objects":      moveMain(pt.FakeID("b"), pt.Header(1<<32-1)),
		"1 MiB for one commit": withPack(func(p *pt.Pack) { p.AddRaw(pt.EntryHeader(pt.TypeCommit, 1<<40), nil) }),
		"for one commit": withPack(func(p *pt.Pack) {
			p.AddOfsDelta(p.Add(pt.TypeCommit, large), pt.Delta(large, append(make([]byte, pack.MaxCommitSize/2), large...)))
		}),
		"32 MiB of commits": withPack(func(p *pt.Pack) {
			base, copyAll := p.Add(pt.TypeCommit, large), pt.Delta(large, large)
			for range 1000 {
				base = p.AddOfsDelta(base, copyAll)
			}
		}),
		"of commits":            withPack(func(p *pt.Pack) { p.RepeatFrom(p.AddRefDelta(tip, pt.Delta(nil, large[:1000])), 30_000) }),
		"once inflated":         withPack(func(p *pt.Pack) { p.RepeatFrom(p.Add(pt.TypeBlob, make([]byte, 1<<20)), 2000) }),
		"20000 refs":            repeated(creation+"x", maxRefs+1),
		"4096 bytes":            lines(creation + strings.Repeat("x", maxRefName)),
		"8 MiB before the pack": repeated(creation+strings.Repeat("x", 4000), 2100),
		"20000 shallow commits": repeated("shallow "+tip, maxShallow+1),
		"1000 push options":     append(lines(creation+"x\x00push-options"), repeated("o", maxOptions+1)...),
	} {
		wantLimit(t, pushRequest(t, content), limit)
	}

	var zipped bytes.Buffer
	w, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed)
	_, _ = io.Copy(w, largePush(pt.Commit("amend"), maxDecoded>>20+1, false))
	_ = w.Close()
	wantLimit(t, pushRequest(t, zipped.Bytes(), "Content-Encoding", "gzip"), "32 MiB when it has a Content-Encoding")
}

func wantLimit(t *testing.T, r *flow.Request, limit string) {
	t.Helper()
	ops := Service{}.Inspect(r)
	if op := ops[0]; len(ops) != 1 || op.Effect != flow.Destructive || op.Probe != nil ||
		!errors.Is(op.Unread, flow.ErrTooLarge) || !strings.HasSuffix(op.Unread.Error(), limit) {
		t.Errorf("past %q: got %.300s", limit, describe(ops))
	}
}

func TestManyRefsShareTheWalksAndTheProbes(t *testing.T) {
	octopus := pt.Commit("m", slices.Repeat([]string{pt.FakeID("b")}, 10_000)...)
	var commands []string
	for i := range 1000 {
		commands = append(commands, fmt.Sprint(tip, " ", pt.ID(octopus), " refs/heads/", i))
	}
	ops := Service{}.Inspect(pushRequest(t, append(lines(commands...), pt.Of(octopus)...)))
	if len(ops) != 1000 || ops[maxProbed-1].Probe == nil || ops[maxProbed].Probe != nil || !errors.Is(ops[999].Unread, flow.ErrTooLarge) ||
		slices.ContainsFunc(ops, func(op flow.Operation) bool { return op.Effect != flow.Destructive }) {
		t.Errorf("got %d operations, the last %s", len(ops), describe(ops[len(ops)-1:]))
	}
}

// largePush streams a push of one commit and so many files of 1 MiB, which are stored uncompressed.
func largePush(commit []byte, files int, commitLast bool) io.Reader {
	file := bytes.NewBuffer(pt.EntryHeader(pt.TypeBlob, 1<<20))
	w, _ := zlib.NewWriterLevel(file, zlib.NoCompression)
	_, _ = w.Write(make([]byte, 1<<20))
	_ = w.Close()
	whole := pt.Of(commit)
	entries := []io.Reader{bytes.NewReader(whole[12 : len(whole)-20])}
	for range files {
		entries = append(entries, bytes.NewReader(file.Bytes()))
	}
	if commitLast {
		slices.Reverse(entries)
	}
	return io.MultiReader(bytes.NewReader(moveMain(pt.ID(commit), pt.Header(uint32(files+1)))), io.MultiReader(entries...))
}

// A streamed body can be opened once.
type streamed struct {
	flow.Body
	stream io.Reader
}

func (s streamed) Open() (io.ReadCloser, error) { return io.NopCloser(s.stream), nil }

func inspectStream(t testing.TB, stream io.Reader) {
	r := pushRequest(t, nil)
	r.Body = streamed{stream: stream}
	if got := describe(Service{}.Inspect(r)); got != "write: push 1 commit to main in acme/shop" {
		t.Fatal(got)
	}
}

func TestFilesAfterTheProofAreNotRead(t *testing.T) {
	stream := &io.LimitedReader{R: largePush(pt.Commit("m", tip), 1024, false), N: 1 << 40}
	if inspectStream(t, stream); 1<<40-stream.N > 64<<10 {
		t.Errorf("read %d bytes", 1<<40-stream.N)
	}
}

func TestACreationReadsOnlyEnoughForItsDetail(t *testing.T) {
	first := pt.Commit("first")
	var p pt.Pack
	p.RepeatFrom(p.Add(pt.TypeCommit, first), 100_000)
	stream := bytes.NewReader(append(lines(zero+" "+pt.ID(first)+" refs/heads/x"), p.Bytes()...))
	r := pushRequest(t, nil)
	r.Body = streamed{stream: stream}
	op := Service{}.Inspect(r)[0]
	if read := stream.Size() - int64(stream.Len()); op.Effect != flow.Write || !strings.HasSuffix(op.Detail, " first") || read > 128<<10 {
		t.Errorf("read %d bytes for %+v", read, op)
	}
}

func TestFilesBeforeTheProofAreNotKept(t *testing.T) {
	stream := largePush(pt.Commit("m", tip), 128, true)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	inspectStream(t, stream)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 4<<20 {
		t.Errorf("allocated %d bytes", allocated)
	}
}

func BenchmarkGigabytePushWithItsCommitLast(b *testing.B) {
	b.SetBytes(1 << 30)
	b.ReportAllocs()
	for b.Loop() {
		b.StopTimer()
		stream := largePush(pt.Commit("m", tip), 1024, true)
		b.StartTimer()
		inspectStream(b, stream)
	}
}

func BenchmarkPushOfTenThousandCommits(b *testing.B) {
	commits, last := make([][]byte, 10_000), tip
	for i := range commits {
		commits[i] = pt.Commit(fmt.Sprint(i), last)
		last = pt.ID(commits[i])
	}
	r := pushRequest(b, moveMain(last, pt.Of(commits...)))
	b.ReportAllocs()
	for b.Loop() {
		Service{}.Inspect(r)
	}
}

func TestAnLFSBodyPastItsLimitIsNoRead(t *testing.T) {
	content := []byte(`{"operation":"download","objects":[]}` + strings.Repeat(" ", maxLFSBody))
	r := flowtest.Request(t, "POST", "https://git.test/a/b.git/info/lfs/objects/batch", content, "Content-Type", "application/vnd.git-lfs+json")
	if op := (Service{}).Inspect(r)[0]; op.Effect != flow.Write || !errors.Is(op.Unread, flow.ErrTooLarge) {
		t.Errorf("got %v, %v", op.Effect, op.Unread)
	}
}
