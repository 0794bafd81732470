package guest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// lay makes files in dir. Content "-> target" makes a link, and "#!…" a program. "~/" in either is dir.
func lay(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path, mode := filepath.Join(dir, name), os.FileMode(0o600)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			must(t, os.Symlink(strings.Replace(target, "~/", dir+"/", 1), path))
			continue
		}
		if strings.HasPrefix(content, "#!") {
			content, mode = strings.Replace(content, "~/", dir+"/", 1), 0o700
		}
		must(t, os.WriteFile(path, []byte(content), mode))
	}
}

func TestToolchainsShowProgramsAndNoCredentials(t *testing.T) {
	const program = "#!/bin/sh"
	for name, c := range map[string]struct {
		files               map[string]string
		path, command, want string
	}{
		"rustup, without cargo's token or cache": {
			files: map[string]string{".cargo/bin/rustup": program, ".cargo/bin/cargo": "-> rustup", ".cargo/credentials.toml": "", ".cargo/registry/a": "", ".rustup/a": ""},
			path:  "~/.cargo/bin", want: ".cargo/bin .rustup",
		},
		"nvm, without its global npmrc": {
			files: map[string]string{".nvm/v22/bin/node": program, ".nvm/v22/bin/codex": "-> ../lib/node_modules/codex/cli.js",
				".nvm/v22/lib/node_modules/codex/cli.js": program, ".nvm/v22/etc/npmrc": ""},
			path: "~/.nvm/v22/bin", want: ".nvm/v22/bin .nvm/v22/lib",
		},
		"what ~/.local/bin links to": {
			files: map[string]string{
				".local/bin/claude": "-> ~/.local/share/claude/versions/2", ".local/share/claude/versions/2": program,
				".local/bin/ruff": "-> ../share/uv/tools/ruff/bin/ruff", ".local/share/uv/tools/ruff/bin/ruff": program, ".local/share/uv/tools/ruff/pyvenv.cfg": "",
				".local/share/uv/tools/ruff/bin/python": "-> ~/.local/share/uv/python/3/bin/python", ".local/share/uv/python/3/bin/python": program,
				".local/bin/script": "-> ~/src/other/script", "src/other/script": program, "src/other/notes": "",
				".local/bin/key": "-> ~/.ssh/id", ".ssh/id": program, ".local/bin/loop": "-> loop", ".local/share/app/token": "",
			},
			path: "~/.local/bin", want: ".local/bin .local/share/claude .local/share/uv/python .local/share/uv/tools/ruff src/other/script",
		},
		"shims, Go without its module cache, and conda": {
			files: map[string]string{".pyenv/shims/python": program, "go/bin/gopls": program, "go/pkg/mod/a": "", "conda/bin/python": program, "conda/conda-meta/a": ""},
			path:  "~/.pyenv/shims:~/go/bin:~/conda/bin:~/missing:/usr/bin:bin:", want: ".pyenv conda go/bin",
		},
		"a command in node_modules that is not on PATH": {
			files:   map[string]string{"a/node_modules/.bin/gemini": "-> ../gemini/cli.js", "a/node_modules/gemini/cli.js": "#!~/node/bin/node", "node/bin/node": program, "a/.npmrc": ""},
			command: "~/a/node_modules/.bin/gemini", want: "a/node_modules node/bin",
		},
		"only the command, from a folder with secrets": {
			files: map[string]string{"agent": program, "scripts/run": program, "scripts/.env": "", ".config/a": "", ".ssh/bin/a": program, "src/shop/a": ""},
			path:  "~/:/:/tmp:~/scripts:~/.config:~/.ssh/bin:~/src:~/..", command: "agent", want: "agent",
		},
		"a link on PATH, as fnm makes": {
			files: map[string]string{"shell": "-> ~/fnm/v22", "fnm/v22/bin/node": program, "fnm/v22/lib/a": ""},
			path:  "~/shell/bin", want: "fnm/v22/bin fnm/v22/lib shell/bin",
		},
		"from links in the project, only toolchains": {
			files: map[string]string{
				"src/shop/.venv/bin/python": "-> ~/.pyenv/versions/3/bin/python", ".pyenv/versions/3/bin/python": program,
				"src/shop/.venv/bin/planted": "-> ~/private/bin/deploy", "private/bin/deploy": program, "src/shop/bin": "-> ~/private/bin",
			},
			path: "~/src/shop/bin", command: "~/src/shop/.venv/bin/planted", want: ".pyenv",
		},
	} {
		home := t.TempDir()
		lay(t, home, c.files)
		expand := strings.NewReplacer("~/", home+"/").Replace
		h := Host{Home: home, Project: filepath.Join(home, "src/shop"), Env: []string{"PATH=" + expand(c.path)}}
		if got := strings.ReplaceAll(strings.Join(Toolchains(h, expand(c.command)), " "), home+"/", ""); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestAToolchainIsNotShownIfAVariableKeepsALogInThere(t *testing.T) {
	home := t.TempDir()
	lay(t, home, map[string]string{"env/bin/tool": "#!/bin/sh", "env/share/own/file": ""})
	for variable, shown := range map[string]bool{
		"OTHER": true, "GH_CONFIG_DIR": false, "GLAB_CONFIG_DIR": false, "DOCKER_CONFIG": false, "AWS_SHARED_CREDENTIALS_FILE": false, "NETRC": false,
	} {
		paths := Toolchains(Host{Home: home, Env: []string{"PATH=" + home + "/env/bin", variable + "=" + home + "/env/share/own"}}, "tool")
		if strings.Contains(strings.Join(paths, " "), "env/share") != shown {
			t.Errorf("with %s: %q", variable, paths)
		}
	}
}
