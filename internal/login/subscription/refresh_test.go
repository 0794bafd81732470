package subscription

import (
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func TestATokenWithTimeLeftIsUsedAsItIs(t *testing.T) {
	eachAgent(t, func(w *world) {
		before := w.logIn(0, time.Hour).saved()
		r := w.start()
		r.wantTurn(0)
		answer, err := r.askRefresh()
		w.must(err)
		w.has(answer, r.decoys.access, r.decoys.refresh)
		w.lacksSecrets(answer)
		w.wantPosts(0)
		w.has(w.saved(), before)
	})
}

func TestManyRunsRefreshOnceAndKeepTheFilesFieldsModeAndLink(t *testing.T) {
	eachAgent(t, func(w *world) {
		target := filepath.Join(w.host.Home, "kept-elsewhere.json")
		w.must(os.Rename(w.logIn(0, -time.Hour).path, target))
		w.must(os.Symlink(target, w.path))
		w.must(os.Chmod(target, 0o640))
		w.during = func(http.ResponseWriter) { time.Sleep(4 * pollEvery) }
		var group sync.WaitGroup
		for range 6 {
			r := w.start()
			group.Go(func() { r.wantTurn(1) })
		}
		group.Wait()
		w.wantPosts(1)
		w.has(w.posted, w.client)
		w.has(w.saved(), madeUp("refresh", 1), "12345678901234567890")
		link, _ := os.Readlink(w.path)
		info, err := os.Stat(target)
		w.must(err)
		if link != target || info.Mode() != 0o640 {
			w.Errorf("the link leads to %q, with mode %v", link, info.Mode())
		}
	})
}

func TestARefreshWaitsForTheAgentsOwnLockAndReadsAgain(t *testing.T) {
	for _, c := range []struct {
		*agent
		lock func(home string) lock
	}{
		{claude(), func(home string) lock { return folderLock(home + "/.claude/.oauth_refresh.lock") }},
		{claude(), func(home string) lock { return folderLock(home + "/.claude.lock") }},
		{codex(), func(home string) lock { return fileLock(home + "/.codex/auth.lock") }},
	} {
		w := newWorld(t, c.agent).logIn(0, -time.Hour)
		release, err := c.lock(w.host.Home)()
		w.must(err)
		r := w.start()
		time.AfterFunc(4*pollEvery, func() { w.logIn(7, time.Hour); release() })
		r.wantTurn(7)
		w.wantPosts(0)
	}
}

func TestALockThatAKilledProcessLeftIsTakenOver(t *testing.T) {
	w := newWorld(t, claude()).logIn(0, -time.Hour)
	left, then := filepath.Join(w.host.Home, ".claude.lock"), time.Now().Add(-2*staleAfter)
	w.must(os.Mkdir(left, 0o700))
	w.must(os.Chtimes(left, then, then))
	w.start().wantTurn(1)
}

func TestALockFileThatCannotBeOpenedCostsNoLogIn(t *testing.T) {
	w := newWorld(t, codex()).logIn(0, -time.Hour)
	w.must(os.Mkdir(w.path+".lock", 0o700))
	w.start().wantTurn(1)
	w.has(w.saved(), madeUp("refresh", 1))
}

func TestWhatTheUserDoesDuringARefreshStands(t *testing.T) {
	eachAgent(t, func(w *world) {
		w.during = func(http.ResponseWriter) { w.logIn(7, time.Hour) }
		w.logIn(0, -time.Hour).start().wantTurn(7)

		w.during = func(http.ResponseWriter) { w.must(os.Remove(w.path)) }
		w.logIn(1, -time.Hour).start().wantFailure("logged out")
		if w.saved() != "" {
			w.Error("the refresh has logged the user in again")
		}
	})
}

func TestLosingARaceToTheHostsAgentCostsNothing(t *testing.T) {
	w := newWorld(t, codex()).logIn(0, -time.Hour)
	w.generation = 1
	w.during = func(http.ResponseWriter) { time.AfterFunc(4*pollEvery, func() { w.logIn(1, time.Hour) }) }
	w.start().wantTurn(1)
}

func TestARefusedRefreshTokenIsSentOnceAndANewLogInIsPickedUp(t *testing.T) {
	eachAgent(t, func(w *world) {
		before := w.logIn(5, -time.Hour).saved()
		r := w.start()
		for range 2 {
			_, err := r.askRefresh()
			w.has(err, w.name, "invalid_grant")
			w.lacksSecrets(err)
		}
		w.wantPosts(1)
		w.has(w.saved(), before)
		w.logIn(7, time.Hour)
		r.wantTurn(7)
	})
}

func TestABrokenIssuerLeavesTheFileAlone(t *testing.T) {
	for status, answer := range map[int]string{http.StatusOK: "{}", http.StatusFound: "elsewhere", http.StatusBadGateway: "<html>"} {
		w := newWorld(t, claude())
		w.during = func(reply http.ResponseWriter) { http.Error(reply, answer, status) }
		w.logIn(0, 50*time.Second).start().wantTurn(0)
		before := w.logIn(0, -time.Hour).saved()
		w.start().wantFailure("refresh it at platform.claude.com")
		w.has(w.saved(), before)
		if left, _ := os.ReadDir(filepath.Dir(w.path)); len(left) != 1 {
			t.Errorf("the folder holds %v", left)
		}
	}
}

func TestARejectedTokenIsRefreshedButNotAgainAndAgain(t *testing.T) {
	eachAgent(t, func(w *world) {
		r := w.logIn(0, time.Hour).start()
		for range 3 {
			_, err := r.turn("Reject", "yes")
			w.must(err)
		}
		r.wantTurn(1)
		w.wantPosts(1)
	})
}

func TestFinishWaitsForARefreshAndLetsNoOtherBegin(t *testing.T) {
	w, began := newWorld(t, claude()), make(chan struct{})
	w.during = func(http.ResponseWriter) { close(began); time.Sleep(4 * pollEvery) }
	r := w.logIn(0, -time.Hour).start()
	go func() { _, _ = r.turn() }()
	<-began
	r.vault.Finish()
	w.has(w.saved(), madeUp("refresh", 1))

	w.logIn(1, -time.Hour)
	_, err := r.askRefresh()
	w.has(err, "canceled")
	w.wantPosts(1)
}
