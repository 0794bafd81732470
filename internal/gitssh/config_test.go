package gitssh

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"drawbar/internal/discover/host"
)

// newHost has files in its HOME, and ~/shop as the project. A content that starts with "->" makes a link.
func newHost(t *testing.T, files map[string]string) host.Host {
	t.Helper()
	home := t.TempDir()
	h := host.Host{Home: home, Project: filepath.Join(home, "shop"), Env: []string{"HOME=" + home, "PATH=" + home + "/shop:" + home + "/bin:/usr/bin:/bin"}}
	must(t, os.Mkdir(h.Project, 0o700))
	for name, content := range files {
		path := filepath.Join(home, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, ok := strings.CutPrefix(content, "->"); ok {
			must(t, os.Symlink(filepath.Join(home, target), path))
		} else {
			must(t, os.WriteFile(path, []byte(content), 0o700))
		}
	}
	return h
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAConfigThatTheAgentCouldChangeIsNotUsed(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"a link to dotfiles":      {".ssh/config": "->shop/config", "shop/config": ""},
		"a link to no file yet":   {".ssh/config": "->shop/config"},
		"a linked folder":         {".ssh": "->shop"},
		"an include":              {".ssh/config": "Host a\r\n  include=one \"~/shop/my config\"\r\n"},
		"a pattern":               {".ssh/config": "Include ~/*/ssh.conf"},
		"a variable":              {".ssh/config": "Include ${HOME}/shop/config"},
		"an include's include":    {".ssh/config": "Include d/*", ".ssh/d/a": "Include b", ".ssh/b": "->shop/b"},
		"a script to match with":  {".ssh/config": `Match exec "~/shop/on-vpn %h"`},
		"a script to connect via": {".ssh/config": "Host jump\nProxyCommand sh $HOME/shop/tunnel"},
	} {
		if _, err := Program(newHost(t, files)); err == nil || !strings.Contains(err.Error(), "the agent could change") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnOrdinaryConfigIsUsedWithTheUsersSSHAndNotTheProjects(t *testing.T) {
	h := newHost(t, map[string]string{
		".ssh/config": "Include config d/*\n# Include ~/shop/old\nIdentityFile ~/shop/deploy-key", ".ssh/d/a": "ProxyCommand nc %h %p",
		"shop/ssh": "", "bin/ssh": "",
	})
	if path, err := Program(h); path != h.Home+"/bin/ssh" {
		t.Errorf("got %q, %v", path, err)
	}
	if err := checkSettings(h, map[string]string{"userknownhostsfile": "~/.ssh/known_hosts " + h.Project + "/known_hosts"}); err == nil {
		t.Error("known_hosts may be in the project")
	}
}
