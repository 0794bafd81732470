package pack

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"drawbar/internal/flow"
	pt "drawbar/internal/service/git/packtest"
)

func read(data []byte) (*Graph, error) {
	g := NewGraph(SHA1, nil)
	r, err := NewReader(iotest.HalfReader(bytes.NewReader(data)), SHA1)
	if err != nil {
		return g, err
	}
	return g, g.Read(r, nil)
}

func idOf(commit []byte) ID { return ID(pt.ID(commit)) }

func TestCommitsAreFoundInAnyOrderAndEncoding(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		var commits [][]byte
		parents := map[ID][]ID{}
		for i := range 1 + random.IntN(20) {
			var texts []string
			var ids []ID
			for range min(i, random.IntN(3)) {
				id := idOf(commits[random.IntN(i)])
				texts, ids = append(texts, string(id)), append(ids, id)
			}
			commits = append(commits, pt.Commit(fmt.Sprint(i, strings.Repeat("x", random.IntN(300))), texts...))
			parents[idOf(commits[i])] = ids
		}
		var p pt.Pack
		offsets := map[int]int{}
		for _, i := range random.Perm(len(commits)) {
			if random.IntN(3) == 0 {
				// A file that reads as a commit is not one.
				decoy := pt.Commit("decoy")
				p.AddOfsDelta(p.Add(pt.TypeBlob, decoy), pt.Delta(decoy, pt.Commit("decoy two")))
			}
			base := random.IntN(i + 1)
			switch at, written := offsets[base]; {
			case base == i:
				offsets[i] = p.Add(pt.TypeCommit, commits[i])
			case written && random.IntN(2) == 0:
				offsets[i] = p.AddOfsDelta(at, pt.Delta(commits[base], commits[i]))
			default:
				offsets[i] = p.AddRefDelta(pt.ID(commits[base]), pt.Delta(commits[base], commits[i]))
			}
		}
		g, err := read(p.Bytes())
		if err != nil || len(g.commits) != len(commits) || len(g.MissingBases()) > 0 {
			t.Fatalf("seed %d: found %d of %d commits, %v", seed, len(g.commits), len(commits), err)
		}
		for id, want := range parents {
			if got := g.Commit(id); got == nil || !slices.Equal(got.Parents, want) {
				t.Fatalf("seed %d: %s is %v, want parents %v", seed, id, got, want)
			}
		}
	}
}

func TestASuppliedBaseCompletesAThinPack(t *testing.T) {
	base := pt.Commit("base")
	first := pt.Commit("first", pt.ID(base))
	second := pt.Commit("second", pt.ID(first))
	var p pt.Pack
	p.AddOfsDelta(p.AddRefDelta(pt.ID(base), pt.Delta(base, first)), pt.Delta(first, second))
	p.AddRefDelta(pt.FakeID("f"), pt.Delta([]byte("a file"), []byte("a longer file")))
	g, err := read(p.Bytes())
	if missing := g.MissingBases(); err != nil || !slices.Equal(missing, []ID{idOf(base)}) {
		t.Fatalf("missing %v, %v", missing, err)
	}
	whole, _ := read(pt.Of(base))
	if err := g.Supply(whole.Commit(idOf(base))); err != nil {
		t.Fatal(err)
	}
	history, err := g.Walk(idOf(second), idOf(base), nil)
	if err != nil || !history.Reached || len(history.Commits) != 2 || history.Commits[0].Subject() != "second" {
		t.Errorf("got %+v, %v", history, err)
	}
}

func TestOnlyTheLinesAfterTheTreeNameParents(t *testing.T) {
	tree, parent := "tree "+pt.FakeID("1")+"\n", "parent "+pt.FakeID("a")+"\n"
	for _, c := range []struct {
		text    string
		parents int // -1 for a commit that git cannot parse
	}{
		{tree + parent + parent + "author A\n\nm", 2},
		{tree + "parent " + pt.FakeID("A") + "\nauthor A\n", 1},
		{tree + "author A\n" + parent + "\nm", 0},
		{tree + "\n" + parent + "m", 0},
		{tree + parent, -1},
		{parent + tree + "author A\n", -1},
		{tree + "parent " + pt.FakeID("a") + " \nauthor A\n", -1},
		{tree + "parent " + strings.Repeat("a", 64) + "\nauthor A\n", -1},
	} {
		commit, err := parseCommit(SHA1, []byte(c.text))
		if (err != nil) != (c.parents < 0) || err == nil && len(commit.Parents) != c.parents {
			t.Errorf("%q gave %v, %v", c.text, commit, err)
		}
		if c.parents > 0 && commit.Parents[0] != ID(pt.FakeID("a")) {
			t.Errorf("%q has parent %s", c.text, commit.Parents[0])
		}
	}
}

func TestMalformedPacksNameTheirFault(t *testing.T) {
	commit := pt.Commit("m")
	build := func(add func(p *pt.Pack)) []byte {
		var p pt.Pack
		add(&p)
		return p.Bytes()
	}
	withDelta := func(resultSize int, steps ...byte) []byte {
		delta := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(len(commit))), uint64(resultSize))
		return build(func(p *pt.Pack) { p.AddOfsDelta(p.Add(pt.TypeCommit, commit), append(delta, steps...)) })
	}
	corrupt := pt.Of(commit)
	corrupt[len(corrupt)-21] ^= 1
	for name, c := range map[string]struct {
		pack  []byte
		fault string
	}{
		"empty":            {nil, "unexpected EOF"},
		"version":          {[]byte("PACK\x00\x00\x00\x04\x00\x00\x00\x00"), "version 2 or 3"},
		"cut short":        {pt.Of(commit)[:40], "unexpected EOF"},
		"too few":          {pt.Header(1), "object 1 of 1: unexpected EOF"},
		"checksum":         {corrupt, "checksum"},
		"type":             {build(func(p *pt.Pack) { p.Add(5, commit) }), "type 5"},
		"size understated": {build(func(p *pt.Pack) { p.AddRaw(pt.EntryHeader(pt.TypeCommit, 5), commit) }), "stated 5 bytes"},
		"size overstated":  {build(func(p *pt.Pack) { p.AddRaw(pt.EntryHeader(pt.TypeBlob, 1<<50), commit) }), "stated"},
		"its own base":     {build(func(p *pt.Pack) { p.AddOfsDelta(12, nil) }), "does not lie before"},
		"base outside":     {build(func(p *pt.Pack) { p.AddOfsDelta(-1<<40, nil) }), "does not lie before"},
		"copy past base":   {withDelta(10, 0x91, byte(len(commit)-5), 10), "delta is malformed"},
		"result too long":  {withDelta(1, 2, 'a', 'b'), "delta is malformed"},
		"result too short": {withDelta(3, 2, 'a', 'b'), "delta is malformed"},
		"reserved step":    {withDelta(0, 0), "delta is malformed"},
		"step cut short":   {withDelta(3, 0x91, 0), "delta is malformed"},
	} {
		if _, err := read(c.pack); err == nil || !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s: got %v, want %q", name, err, c.fault)
		}
	}
}

func TestACopyOfSizeZeroTakes64KiB(t *testing.T) {
	base := strings.Repeat("ab", 0x8001)
	got, err := delta{baseSize: uint64(len(base)), resultSize: 0x10000, steps: []byte{0x81, 1}}.apply(base)
	if err != nil || string(got) != base[1:0x10001] {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestWalksShareOneBudget(t *testing.T) {
	octopus := pt.Commit("m", slices.Repeat([]string{pt.FakeID("a")}, 20_000)...)
	g, err := read(pt.Of(octopus))
	walks := 0
	for ; err == nil; walks++ {
		_, err = g.Walk(idOf(octopus), ID(pt.FakeID("b")), nil)
	}
	if !errors.Is(err, flow.ErrTooLarge) || walks != MaxSteps/20_000+1 {
		t.Errorf("walk %d gave %v", walks, err)
	}
}

func TestDeltasOfFilesDoNotCrowdOutCommits(t *testing.T) {
	base := pt.Commit("base")
	tip := pt.Commit("tip", pt.ID(base))
	var p pt.Pack
	p.RepeatFrom(p.AddRefDelta(pt.FakeID("f"), pt.Delta(nil, make([]byte, 100<<10))), 400)
	p.AddRefDelta(pt.ID(base), pt.Delta(base, tip))
	p.Add(pt.TypeCommit, base)
	if g, err := read(p.Bytes()); err != nil || g.Commit(idOf(tip)) == nil {
		t.Errorf("the tip is lost: %v", err)
	}
}

func FuzzEveryCommitHashesToItsID(f *testing.F) {
	base, next := pt.Commit("base"), pt.Commit("next", pt.FakeID("a"))
	var p pt.Pack
	p.AddRefDelta(pt.ID(base), pt.Delta(base, next))
	p.AddOfsDelta(p.Add(pt.TypeCommit, base), pt.Delta(base, pt.Commit("third")))
	f.Add(p.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		g, _ := read(data)
		for id, commit := range g.commits {
			if id != idOf([]byte(commit.data)) {
				t.Fatalf("%s names %q", id, commit.data)
			}
		}
	})
}

// Compression hides commits and deltas from the pack's fuzzer, so they have their own.
func FuzzDeltasBuildTheirStatedSize(f *testing.F) {
	base := pt.Commit("base")
	f.Add(string(base), pt.Delta(base, pt.Commit("next base")))
	f.Fuzz(func(t *testing.T, base string, data []byte) {
		d, err := parseDelta(data)
		if err != nil {
			return
		}
		d.resemblesCommit(SHA256)
		if result, err := d.apply(base); err == nil && (uint64(len(result)) != d.resultSize || len(result) > MaxCommitSize) {
			t.Fatalf("built %d bytes, stated %d", len(result), d.resultSize)
		}
	})
}

func FuzzParentsFollowTheTree(f *testing.F) {
	f.Add(pt.Commit("m", pt.FakeID("a"), pt.FakeID("B")))
	f.Fuzz(func(t *testing.T, data []byte) {
		commit, err := parseCommit(SHA1, data)
		if err != nil {
			return
		}
		for i, parent := range commit.Parents {
			if line := data[46+48*i:][:48]; !strings.EqualFold(string(line), "parent "+string(parent)+"\n") {
				t.Fatalf("parent %s comes from %q", parent, line)
			}
		}
		if strings.Contains(commit.Subject(), "\n") {
			t.Fatalf("subject %q", commit.Subject())
		}
	})
}
