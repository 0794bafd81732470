package guest

import (
	"maps"
	"slices"
	"strings"

	"drawbar/internal/lazy"
)

// harmless are the variables that pass by name. Those that name a cache or a
// settings folder are absent on purpose: inside, both belong in the private HOME.
var harmless = strings.Fields(`
	PATH HOME USER LOGNAME SHELL TZ LANG LANGUAGE CI
	TERM COLORTERM COLORFGBG TERM_PROGRAM TERM_PROGRAM_VERSION VTE_VERSION TERMINFO TERMINFO_DIRS
	NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE LS_COLORS EDITOR VISUAL PAGER MANPAGER LESS MANPATH LOCALE_ARCHIVE

	GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL EMAIL GIT_EDITOR GIT_PAGER
	GH_HOST GH_REPO GH_PAGER GH_PROMPT_DISABLED GH_NO_UPDATE_NOTIFIER GITLAB_HOST GITLAB_URI GL_HOST AWS_REGION AWS_DEFAULT_REGION

	CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS MAKEFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH
	PKG_CONFIG_PATH CMAKE_PREFIX_PATH CUDA_HOME SOURCE_DATE_EPOCH
	GOROOT GOFLAGS GOOS GOARCH GOAMD64 GOEXPERIMENT GOTOOLCHAIN GOMAXPROCS GO111MODULE CGO_ENABLED CGO_CFLAGS CGO_LDFLAGS
	GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB
	RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTFLAGS RUST_BACKTRACE RUST_LOG CARGO_BUILD_JOBS CARGO_INCREMENTAL CARGO_TERM_COLOR
	NODE_ENV NODE_PATH VOLTA_HOME
	VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV PYENV_ROOT PYENV_VERSION
	PYTHONPATH PYTHONUNBUFFERED PYTHONUTF8 PYTHONIOENCODING PYTHONDONTWRITEBYTECODE
	JAVA_HOME MAVEN_HOME GRADLE_HOME DOTNET_ROOT RBENV_ROOT RBENV_VERSION ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR

	npm_config_registry NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY
	PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL

	ANTHROPIC_BASE_URL OPENAI_BASE_URL OPENAI_API_BASE OPENAI_API_VERSION AZURE_OPENAI_ENDPOINT XAI_BASE_URL OPENROUTER_BASE_URL
	GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION
	OPENAI_ORG_ID OPENAI_ORGANIZATION OPENAI_PROJECT OPENAI_PROJECT_ID GEMINI_DEFAULT_AUTH_TYPE GEMINI_API_KEY_AUTH_MECHANISM
	DO_NOT_TRACK API_TIMEOUT_MS USE_BUILTIN_RIPGREP IS_SANDBOX`)

var (
	// Agents have hundreds of switches and add more each month, so these pass by
	// family, if neither the name nor the value could be anything but a switch.
	switchFamily = lazy.Regexp(`^(LC|ANTHROPIC|CLAUDE|CODEX|GEMINI|GOOGLE_GENAI|OPENCODE|DISABLE|ENABLE|MCP|BASH_(DEFAULT|MAX)|MAX)_`)
	notASwitch   = lazy.Regexp(`_(AUTH|OAUTH|HEADERS|CERT|CERTIFICATE|SOCKET|PORT|PID|FD|DESCRIPTOR|PROXY|IDE|SESSION_ID|THREAD_ID|CONFIG|HOME|DIR)(_|$)`)
	switchValue  = lazy.Regexp(`^([\w.@][\w.@:/,\[\]-]*)?$`)
	numberOrFlag = lazy.Regexp(`^(?i:\d{1,9}|true|false|yes|no|on|off)$`)
	switchesOff  = lazy.Regexp(`(^|_)DISABLE_`)
	cargoIndex   = lazy.Regexp(`^CARGO_REGISTRIES_\w+_INDEX$`)
)

// Environ returns the harmless part of env, sorted, with passwords taken out of
// URLs. The variables named in pass are the user's own choice, and pass as they are.
func Environ(env, pass []string) []string {
	// The agent's own installation is read-only, so an update could only fail, after a question.
	// glab reports its usage with a write, which would be a question after every command.
	// Its update check could take a company server's token to gitlab.com.
	// gh reports a sample of its commands to a host of its own, which would be a question now and then.
	kept := map[string]string{"DISABLE_AUTOUPDATER": "1", "GH_TELEMETRY": "false", "GLAB_SEND_TELEMETRY": "false", "GLAB_CHECK_UPDATE": "false"}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if slices.Contains(pass, name) {
			kept[name] = value
		} else if value, ok := harmlessValue(name, value); ok {
			kept[name] = value
		}
	}
	addInstallFolder(kept)
	if path, ok := kept["PATH"]; ok {
		kept["DRAWBAR_PATH"] = path
	}
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(kept)) {
		variables = append(variables, name+"="+kept[name])
	}
	return variables
}

// loginProfile is the private HOME's .profile. Agents run commands in login shells,
// /etc/profile resets PATH there, and the user's own profile stays on the host.
const loginProfile = "export PATH=\"${DRAWBAR_PATH:-$PATH}\"\n"

// harmlessValue returns what the sandbox may see of a variable, if anything.
func harmlessValue(name, value string) (string, bool) {
	switch {
	case slices.Contains(harmless, name) || cargoIndex().MatchString(name):
		if value = withoutLogins(value); strings.HasSuffix(name, "FLAGS") && !knownToken().MatchString(value) {
			value = withoutSecrets(value) // builds are given keys this way
		}
		return value, name == "PATH" || !knownToken().MatchString(value) && !strings.Contains(value, "unix:")
	case !switchFamily().MatchString(name):
		return "", false
	case switchesOff().MatchString(name) && numberOrFlag().MatchString(value):
		return value, true
	}
	return value, !secretWord().MatchString(name) && !notASwitch().MatchString(name) &&
		switchValue().MatchString(value) && !strings.Contains(value, "://") && withoutTokens(withoutRandom(value)) == value
}
