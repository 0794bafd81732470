package git

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
)

var servers = map[string]func(*testing.T) *world{
	"stock":  func(t *testing.T) *world { return newWorld(t) },
	"sha256": func(t *testing.T) *world { return newWorld(t, "--object-format=sha256") },
	"filters": func(t *testing.T) *world {
		w := newWorld(t)
		w.gitIn(w.bare, "config", "uploadpack.allowFilter", "true")
		return w
	},
	"version 0 only": func(t *testing.T) *world {
		w := newWorld(t)
		w.with(func() { w.onlyV0 = true })
		return w
	},
}

func onEachServer(t *testing.T, test func(*world)) {
	t.Parallel()
	for name, start := range servers {
		t.Run(name, func(t *testing.T) { test(start(t)) })
	}
}

func TestPushesThatKeepHistoryPass(t *testing.T) {
	onEachServer(t, func(w *world) {
		w.commit("four", "five")
		w.push("write: push 2 commits to main in acme/Shop", "--force", "main")
		w.wantProbes(0)

		w.git("switch", "-c", "topic")
		w.commit("six")
		w.push("write: create branch topic in acme/Shop", "topic")
		w.push("write: fast-forward main in acme/Shop to "+w.short("topic"), "topic:main")

		w.commit("seven")
		w.push("write: push 1 commit to topic in acme/Shop", "topic")
		w.commit("eight, over one that the server has")
		w.push("write: fast-forward main in acme/Shop to "+w.short("topic"), "topic:main")

		w.git("switch", "-c", "side", "topic~3")
		w.commit("nine")
		w.git("merge", "--no-edit", "topic")
		w.push("write: push 2 commits to main in acme/Shop", "side:main")
		w.wantProbes(0)
	})
}

func TestPushesThatDiscardHistoryAreRefused(t *testing.T) {
	onEachServer(t, func(w *world) {
		w.commit("four")
		w.git("push", "origin", "main", "main~3:refs/heads/x")
		w.push("destructive: force-push to main in acme/Shop, discarding 3 commits", "--force", "main~3:main")
		w.push("destructive: delete branch x in acme/Shop", "--delete", "x")

		w.git("commit", "--amend", "-m", "four again")
		w.push("destructive: force-push to main in acme/Shop, discarding 1 commit", "--force-with-lease", "main")

		w.git("checkout", "--orphan", "fresh")
		w.commit("a new root")
		w.push("destructive: force-push to main in acme/Shop, discarding 4 commits", "+fresh:main")
	})
}

// After a repack with bitmaps, git sends commits as deltas against those that the server has.
func TestCommitsThatAreDeltasAgainstTheServersAreResolved(t *testing.T) {
	onEachServer(t, func(w *world) {
		similar := strings.Repeat("A long message that the commits share. ", 30)
		w.commit("long\n\n" + similar + similar)
		w.git("push", "origin", "main")
		w.commit("short\n\n" + similar)
		w.git("repack", "-adfb")
		w.push("write: push 1 commit to main in acme/Shop", "main")
		w.with(func() {
			if w.probes == 0 {
				w.t.Error("the pack alone was proof, so it cannot have been thin")
			}
		})

		w.git("commit", "--amend", "-m", "less\n\n"+similar[:900])
		w.git("repack", "-adfb")
		ops := w.push("destructive: force-push to main in acme/Shop, discarding 1 commit", "+main")
		if !strings.Contains(ops[0].Detail, " less\n") {
			w.t.Errorf("the new commit is not in:\n%s", ops[0].Detail)
		}
	})
}

func TestEachRefIsJudgedAndRefusedWithTheRest(t *testing.T) {
	w := newWorld(t)
	w.git("tag", "-a", "-m", "first", "v1", "main~1")
	w.git("notes", "add", "-m", "note")
	w.push("write: create tag v1 in acme/Shop", "v1")
	w.push("write: create refs/notes/commits in acme/Shop", "refs/notes/commits")
	w.git("push", "origin", "main~2:refs/heads/behind")

	old := w.short("v1")
	w.commit("four")
	w.git("tag", "-f", "v1")
	w.git("notes", "add", "-m", "another")
	ops := w.push("write: fast-forward behind in acme/Shop to "+w.short("main~1")+"\n"+
		"write: push 1 commit to main in acme/Shop\n"+
		"write: push 1 commit to refs/notes/commits in acme/Shop\n"+
		"destructive: move tag v1 in acme/Shop from "+old+" to "+w.short("v1"),
		"--atomic", "main~1:behind", "main", "refs/notes/commits", "+v1")
	if ops[0].Scope != "acme/shop" {
		t.Errorf("the scope is %q", ops[0].Scope)
	}
}

func TestDetailShowsIDsSubjectsAndOptionsAndRepeatsOnARetry(t *testing.T) {
	w := newWorld(t)
	w.gitIn(w.bare, "config", "receive.advertisePushOptions", "true")
	w.git("reset", "--hard", "main~2")
	w.commit("clear \x1b[2J the screen")
	want := fmt.Sprintf("old %s\nnew %s\npush options:\n  ci.skip\nsends:\n  %s clear <U+001B>[2J the screen\ndiscards:\n  %s three\n  %s two",
		w.git("rev-parse", "origin/main"), w.git("rev-parse", "main"), w.short("main"), w.short("origin/main"), w.short("origin/main~1"))
	for range 2 {
		ops := w.push("destructive: force-push to main in acme/Shop, discarding 2 commits", "-o", "ci.skip", "+main")
		if ops[0].Detail != want {
			t.Errorf("got\n%s\nwant\n%s", ops[0].Detail, want)
		}
	}
}

func TestForcingOverAnotherPersonsCommitCountsOnlyThatCommit(t *testing.T) {
	w := newWorld(t)
	theirs := w.gitIn(w.bare, "commit-tree", "-p", "main", "-m", "theirs", "main^{tree}")
	w.gitIn(w.bare, "update-ref", "refs/heads/main", theirs)
	w.commit("mine") // git knows no commit of the server's, so it sends the whole history
	w.push("destructive: force-push to main in acme/Shop, discarding 1 commit", "+main")
}

func TestReplaceRefsCannotForgeAncestry(t *testing.T) {
	w := newWorld(t)
	forged := w.git("commit-tree", "-p", "main", "-m", "forged", "main^{tree}")
	w.git("push", "origin", forged+":refs/replace/"+w.git("rev-parse", "main~1"))
	w.push("destructive: force-push to main in acme/Shop, discarding 1 commit", "+main~1:main")
}

func TestPushesFromAShallowClone(t *testing.T) {
	onEachServer(t, func(w *world) {
		w.git("push", "origin", "main~1:refs/heads/behind")
		w.gitIn(w.root, "clone", "--depth=2", w.url, "shallow")
		w.work = filepath.Join(w.root, "shallow")
		w.git("push", "origin", "main") // nothing but shallow lines
		w.push("write: fast-forward behind in acme/Shop to "+w.short("main"), "main:behind")
		w.commit("four")
		w.push("write: push 1 commit to main in acme/Shop", "main")

		w.git("checkout", "--orphan", "fresh")
		w.commit("a new root")
		w.push("destructive: force-push to main in acme/Shop, discarding 4 commits", "+fresh:main")
	})
}

func TestSignedPushes(t *testing.T) {
	w := newWorld(t)
	// Git only passes the signature on, so a script can stand in for GnuPG.
	signer := filepath.Join(w.root, "sign")
	w.write(signer, "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED D\\n' >&2\n"+
		"printf '%s\\n' '-----BEGIN PGP SIGNATURE-----' '' 'AAAA' '-----END PGP SIGNATURE-----'\n")
	w.git("config", "gpg.program", signer)
	w.gitIn(w.bare, "config", "gpg.program", "false")
	w.gitIn(w.bare, "config", "receive.certNonceSeed", "seed")
	w.gitIn(w.bare, "config", "receive.advertisePushOptions", "true")
	w.commit("four")
	w.push("write: push 1 commit to main in acme/Shop\nwrite: create branch x in acme/Shop", "--signed", "-o", "a=b", "main", "main:x")
	w.push("destructive: delete branch x in acme/Shop", "--signed", ":x")
}

func TestALargePushIsPrecededByARead(t *testing.T) {
	w := newWorld(t)
	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	w.write(filepath.Join(w.work, "noise"), string(noise))
	w.git("add", ".")
	w.git("commit", "--amend", "-m", "noise")
	w.push("destructive: force-push to main in acme/Shop, discarding 1 commit", "+main")
	w.with(func() {
		if got := describe(w.others); !strings.Contains(got, "read: check access for a push to acme/Shop") {
			t.Errorf("the reads were:\n%s", got)
		}
	})
	w.git("reset", "--soft", "origin/main")
	w.git("commit", "-m", "noise")
	w.push("write: push 1 commit to main in acme/Shop", "main")
}

func TestCloneAndFetchAreReads(t *testing.T) {
	w := newWorld(t)
	var refs strings.Builder // enough wants for git to gzip its request
	for i := range 40 {
		fmt.Fprintf(&refs, "commit refs/heads/b%d\ncommitter A <a@example.com> %d +0000\ndata 0\n", i, i)
	}
	w.feed(w.bare, refs.String(), "fast-import")
	w.with(func() { w.refuses = func(_ *flow.Request, effect flow.Effect) bool { return effect != flow.Read } })
	for _, version := range []string{"0", "1", "2"} {
		w.gitIn(w.root, "-c", "protocol.version="+version, "clone", w.url, version)
		w.gitIn(w.root, "-c", "protocol.version="+version, "clone", "--depth=1", w.url, "shallow"+version)
	}
	w.git("fetch")
	w.git("push", "--dry-run", "origin", ":b1")
}

func TestARefusedCloneShowsTheMessage(t *testing.T) {
	w := newWorld(t)
	w.with(func() { w.refuses = func(r *flow.Request, _ flow.Effect) bool { return r.Method == http.MethodGet } })
	if output, status := w.try("clone", w.url, "copy"); status == 0 || strings.Count(output, "remote: "+refusal) != 1 {
		t.Errorf("status %d:\n%s", status, output)
	}
}

func TestAPushThatCannotBeReadShowsTheMessage(t *testing.T) {
	w := newWorld(t)
	w.gitIn(w.bare, "config", "receive.advertisePushOptions", "true")
	output, status := w.try(append([]string{"push", "origin", "main:x"}, slices.Repeat([]string{"-oa"}, maxOptions+1)...)...)
	if status != 1 || strings.Count(output, refusal) != 1 || w.gitIn(w.bare, "branch", "--list", "x") != "" {
		t.Errorf("status %d:\n%s", status, output)
	}
}
