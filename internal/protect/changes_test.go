//go:build linux

package protect

import (
	"errors"
	"fmt"
	"os"
	"testing"
)

func TestWhatIsReported(t *testing.T) {
	for name, c := range map[string]struct {
		setup, action string
		want          []string
	}{
		"ordinary work": {setup: `put .envrc`, action: `put file a/b .claude/plans/p.md node_modules/x/.vscode/y; touch .envrc .git/config.worktree; git add .; git commit -qm x`},
		"new, changed and removed": {
			`put .envrc .vscode/a .vscode/b`, `put .envrc a/.claude/settings.local.json .git/hooks/pre-push; rm .vscode/a; chmod +x .vscode/b`,
			[]string{"changed .envrc", "created .git/hooks/pre-push", "removed .vscode/a", "changed .vscode/b", "created a/.claude/settings.local.json"},
		},
		"same size and date": {`echo a > .envrc`, `cp -p .envrc old; echo b > .envrc; touch -r old .envrc`, []string{"changed .envrc"}},
		"config keys, not values": {
			``, `git config core.pager secret; git config alias.st '!x'`, []string{"changed .git/config (sets alias.st, core.pager)"},
		},
		"redirected git directory": {
			``, `git init -q --bare x; git -C x config core.fsmonitor y; echo ../x > .git/commondir`,
			[]string{"created .git/commondir", "created x/config (sets core.fsmonitor)"},
		},
		"a new worktree with a forged commondir": {
			``, `git worktree add -q ../w; echo /elsewhere > .git/worktrees/w/commondir`,
			[]string{"created .git/worktrees/w/commondir", "created .git/worktrees/w/gitdir"},
		},
		"a new worktree with an edited copy": {
			`put .envrc .mcp.json; git add .; git commit -qm x`, `git worktree add -q w; put w/.envrc`, []string{"created w/.envrc", "created w/.git"},
		},
		"new repositories, among dependencies too": {
			``, `git init -q a; git init -q node_modules/b; put node_modules/b/.git/hooks/post-checkout`,
			[]string{"created a/.git/config", "created node_modules/b/.git/config", "created node_modules/b/.git/hooks/post-checkout"},
		},
		"targets that did not exist": {
			`git config include.path ../local; git config core.hooksPath tools/h; ln -s env .envrc`, `put local tools/h/pre-push env`,
			[]string{"created env", "created local", "created tools/h/pre-push"},
		},
		"a folder above swapped for a link": {
			`put tools/h/pre-push; git config core.hooksPath tools/h`, `mv tools old; put new/h/pre-push new/h/pre-push; ln -s new tools`,
			[]string{"created new/h/pre-push", "changed tools/h/pre-push"},
		},
		"a link turned elsewhere": {`ln -s ../a .envrc`, `ln -sf ../b .envrc`, []string{"changed .envrc"}},
		"pipes and devices": {
			``, `mkfifo .envrc .git/commondir; ln -s /dev/zero .git/config.worktree`,
			[]string{"created .envrc", "created .git/commondir", "created .git/config.worktree"},
		},
		"an open editor":                   {`put .idea/workspace.xml`, `put .idea/workspace.xml a/.idea/workspace.xml`, []string{"created a/.idea/workspace.xml"}},
		"names that would move the cursor": {``, `put "$(printf 'a\033[2J\nb')/.envrc"`, []string{`created a<U+001B>[2J\nb/.envrc`}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.setup)
			plan := p.survey()
			p.sh(c.action)
			p.wantChanges(plan, c.want...)
		})
	}
}

func TestAFolderMadeUnreadableIsReported(t *testing.T) {
	p := newProject(t, ``)
	plan := p.survey()
	p.inside(plan, `put a/.envrc; chmod 111 a`)
	defer p.sh(`chmod 755 a`)
	if os.Geteuid() == 0 {
		p.wantChanges(plan, "created a/.envrc")
	} else {
		p.wantChanges(plan, "unchecked a (it cannot be read)")
	}
}

func TestAHugeTreeIsCutShortAndSaysSo(t *testing.T) {
	p := newProject(t, `put .envrc a/.envrc b/.envrc big/z/.envrc; cd big; seq 2000 | xargs touch`)
	plan := must(surveyWithin(p.dir, limits{entries: 500, records: 100, bytes: 1 << 20, mounts: 5}))
	p.wantPaths("protected", plan.Protected, ".git/config .git/hooks .envrc a/.envrc")
	if len(plan.Notes) != 1 {
		t.Errorf("notes: %q", plan.Notes)
	}
	p.sh(`put b/.envrc .mcp.json`)
	p.wantChanges(plan, "unchecked . (too many files: the deepest folders were not searched)", "created .mcp.json", "changed b/.envrc")
}

func BenchmarkSurveyOf100kFiles(b *testing.B) {
	dir := b.TempDir()
	for i := range 100_000 {
		folder := fmt.Sprintf("%s/%d/%d", dir, i/1000, i/10)
		if err := errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(fmt.Sprintf("%s/%d", folder, i), nil, 0o644)); err != nil {
			b.Fatal(err)
		}
	}
	for b.Loop() {
		must(Survey(dir))
	}
}
