//go:build linux

package protect

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatIsProtected(t *testing.T) {
	for name, c := range map[string]struct{ setup, protected, pinned string }{
		"plain repository": {},
		"settings at any depth": {
			setup:     `put .envrc .mcp.json .vscode/tasks.json a/b/.gemini/settings.json a/opencode.json a/x.code-workspace README.md`,
			protected: `.envrc .mcp.json .vscode a/b/.gemini a/opencode.json a/x.code-workspace`,
		},
		"a folder that the agent also writes": {
			setup:     `put .claude/settings.json .claude/hooks/a .claude/plans/a.md .claude/worktrees/w/.envrc`,
			protected: `.claude/settings.json .claude/hooks .claude/worktrees/w/.envrc`, pinned: `.claude`,
		},
		"not dependencies": {setup: `put node_modules/a/.vscode/x; git init -q node_modules/b`},
		"hooks path": {
			setup: `put tools/hooks/pre-push; git config core.hooksPath tools/hooks`, protected: `tools/hooks`,
		},
		"hooks path at the top": {setup: `put pre-push; git config core.hooksPath .`, protected: `pre-push`},
		"includes of includes": {
			setup: `git config includeIf.onbranch:other.path ../one; git config -f one include.path two
				git config -f two core.hooksPath h; git config -f two include.path one; put h/x`,
			protected: `one two h`,
		},
		"worktree config": {
			setup:     `git config extensions.worktreeConfig true; git config --worktree core.fsmonitor ./mon; put mon`,
			protected: `.git/config.worktree mon`,
		},
		"targets of links": {
			setup: `put scripts/check env/dev ../outside; ln -s ../../scripts/check .git/hooks/pre-commit
				ln -s env/dev .envrc; ln -s ../outside .mcp.json; ln -s . .vscode; ln -s .zed .zed`,
			protected: `scripts/check .envrc env/dev .mcp.json .vscode .zed`,
		},
		"nested repository": {setup: `git init -q lib`, protected: `lib/.git/config lib/.git/hooks`, pinned: `lib/.git`},
		"submodule": {
			setup:     `git clone -q . ../lib; git submodule -q add ../lib deps/lib`,
			protected: `deps/lib/.git .git/modules/deps/lib/config .git/modules/deps/lib/hooks`,
			pinned:    `.git/modules .git/modules/deps .git/modules/deps/lib`,
		},
		"another worktree's pointers": {
			setup:     `git worktree add -q ../w`,
			protected: `.git/worktrees/w/commondir .git/worktrees/w/gitdir`, pinned: `.git/worktrees .git/worktrees/w`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.setup)
			listing := p.sh(`find . | sort`)
			plan := p.survey()
			p.wantPaths("protected", plan.Protected, ".git/config .git/hooks "+c.protected)
			p.wantPaths("pinned", plan.Pinned, ".git "+c.pinned)
			p.wantPaths("writable", plan.Writable, "")
			p.inside(plan, `:`)
			p.wantChanges(plan)
			if p.sh(`find . | sort`) != listing {
				t.Error("a run left files behind")
			}
		})
	}
}

func TestAGitDirectoryOutsideMustNameTheWorkspace(t *testing.T) {
	const forged = `mkdir ../w; cd ../w; `
	for name, c := range map[string]struct{ setup, workspace, writable string }{
		"linked worktree":               {`git worktree add -q ../w`, "w", "../app/.git"},
		"worktree in a bare repository": {`git clone -q --bare . ../b; git -C ../b worktree add -q w`, "b/w", ".."},
		"submodule":                     {`git clone -q . ../lib; git submodule -q add ../lib`, "app/lib", "../.git/modules/lib"},

		"pointer to a repository":     {forged + `echo "gitdir: ../app/.git" > .git`, "w", ""},
		"link to a repository":        {forged + `ln -s ../app/.git .git`, "w", ""},
		"pointer to another worktree": {`git worktree add -q ../x;` + forged + `cp ../x/.git .git`, "w", ""},
		"pointer to the home folder":  {forged + `echo "gitdir: $HOME" > .git`, "w", ""},
		"commondir in the project": {
			forged + `git init -q; echo ../../app/.git > .git/commondir; echo "$PWD/.git" > .git/gitdir`, "w", "",
		},
		"commondir of a real worktree": {
			`git init -q ../x; git worktree add -q ../w; echo "$HOME/x/.git" > .git/worktrees/w/commondir`, "w", "",
		},
		"back-pointer through a link": {
			forged + `git -C ../app worktree add -q "$PWD/x"; mv x/.git .git; rm -r x; ln -s . x`, "w", "",
		},
		"a folder that happens to be called worktrees": {
			forged + `g=$HOME/src/worktrees/x; mkdir -p $g; echo "gitdir: $g" > .git; echo ../.. > $g/commondir; echo "$PWD/.git" > $g/gitdir`, "w", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.setup)
			p.dir = filepath.Join(p.home, c.workspace)
			plan := p.survey()
			p.wantPaths("writable", plan.Writable, c.writable)
			if c.writable != "" {
				p.inside(plan, `put file; git commit -qam second; if git config core.pager x || put .git || put "$(git rev-parse --git-path hooks)/x"; then false; fi
					for f in .git "$(git rev-parse --git-path hooks)"; do test ! -w $f; done`)
				p.wantChanges(plan)
			} else if len(plan.Notes) != 1 || !strings.Contains(plan.Notes[0], "\nhint: ") {
				t.Errorf("notes: %q", plan.Notes)
			}
		})
	}
}

func TestTheWorkspaceIsTheWorkTreeButNeverHome(t *testing.T) {
	p := newProject(t, `git init -q ~; git worktree add -q ../w; mkdir -p a/b a/broken/.git ../w/a ../loose/a; ln -s app/a ../link`)
	for dir, want := range map[string]string{"app": "app", "app/a/b": "app", "app/a/broken": "app/a/broken", "link": "app", "w/a": "w", "loose/a": "loose/a"} {
		if got, err := WorkspaceOf(filepath.Join(p.home, dir), p.home+"/"); got != filepath.Join(p.home, want) {
			t.Errorf("WorkspaceOf(%q) = %q, %v; want %q", dir, got, err, want)
		}
	}
	for _, dir := range []string{p.home, filepath.Dir(p.home), "/"} {
		if got, err := WorkspaceOf(dir, p.home); err == nil || !strings.Contains(err.Error(), "\nhint: ") {
			t.Errorf("WorkspaceOf(%q) = %q, %v", dir, got, err)
		}
	}
	if _, err := WorkspaceOf(filepath.Join(p.home, "app"), ""); err == nil || !strings.Contains(err.Error(), "HOME is not set") {
		t.Errorf("with no HOME: %v", err)
	}
}

func TestEverydayGitWorksInside(t *testing.T) {
	p := newProject(t, `put .envrc; git add .; git commit -qm env; git branch theirs; echo '/remote/' > .git/info/exclude
		git clone -q --bare . remote; git branch -D theirs; git remote add origin ./remote`)
	plan := p.survey()
	p.inside(plan, `git checkout -b work; put new; git add new; git commit -m new
		put new; git stash; git stash pop; git commit -am more; git rebase -f main; git fetch
		git push -u origin work || :
		put new; git commit -am last; git -c push.default="$(git config -f /etc/gitconfig push.default)" push
		git checkout --no-track -b theirs origin/theirs; git checkout main; git branch -D theirs
		git worktree add w work; git -C w commit --allow-empty -m there; git gc
		git worktree add -b gone gone; git worktree remove gone`)
	if got := p.sh(`git -C remote log -1 --format=%s work; git log -1 --format=%s work`); got != "last\nthere" {
		t.Errorf("the branches end in %q", got)
	}
	p.wantChanges(plan, "created w/.git")
}

func TestPruningInsideSparesTheOtherWorktrees(t *testing.T) {
	p := newProject(t, `git worktree add -q ../topic; put ../topic/staged; git -C ../topic add staged
		git init -q ../stranger; mkdir .git/worktrees/forged; echo ~/stranger/.git > .git/worktrees/forged/gitdir`)
	plan := p.survey()
	p.wantPaths("read-only", plan.ReadOnly, "../topic/.git")
	p.inside(plan, `test ! -e ../topic/file; if git worktree prune -v 2>&1 | grep topic; then exit 1; fi`)
	if got := p.sh(`git -C ../topic status --porcelain`); got != "A  staged" {
		t.Errorf("status: %q", got)
	}
}

func TestACredentialInGitsConfigIsPointedOut(t *testing.T) {
	p := newProject(t, `git remote add a git@forge.example:a/b; git remote add b https://ann@forge.example/b`)
	if notes := p.survey().Notes; len(notes) > 0 {
		t.Errorf("notes: %q", notes)
	}
	for _, setting := range []string{"remote.b.pushurl https://ann:hunter2@forge.example/b", "http.https://forge.example/.extraHeader 'AUTHORIZATION: basic hunter2'"} {
		p.sh(`cp .git/config saved; git config ` + setting)
		if notes := strings.Join(p.survey().Notes, ""); !strings.Contains(notes, "holds a credential") || strings.Contains(notes, "hunter2") {
			t.Errorf("%s: %q", setting, notes)
		}
		p.sh(`mv saved .git/config`)
	}
}

func TestABranchThatChangesAProtectedFileCanBeLeftAgain(t *testing.T) {
	p := newProject(t, `put .envrc; git add .; git commit -qm one; git checkout -qb other; put .envrc file; git commit -qam two; git checkout -q main`)
	plan := p.survey()
	p.inside(plan, `git checkout other || :; git add .envrc; git checkout main; test -z "$(git status --porcelain)"`)
	p.wantChanges(plan)
}
