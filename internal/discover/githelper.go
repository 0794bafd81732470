package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/vault"
)

// anyUser is the user name that a client gets when the real one goes in with the password.
const anyUser = "drawbar"

// findGitHelpers binds what git's helpers hold to the forges, the hosts that have
// a helper of their own, and the project's remotes.
func (f *Found) findGitHelpers(h Host) {
	config := f.readGitConfig(h)
	// A host that only the project names is false.
	known := map[flow.Target]bool{gitlabCom: true, {Host: "bitbucket.org", Port: 443, TLS: true}: true}
	for _, forge := range f.forges {
		known[forge.target] = true
	}
	for _, setting := range config.own {
		if scope, isHelper := setting.scope(); isHelper && scope.Host != "" && !scope.Wildcard {
			known[flow.Target{Host: scope.Host, Port: scope.Port, TLS: true}] = true
		}
	}
	for target := range config.remotes {
		if !known[target] {
			known[target] = false
		}
	}
	for _, target := range sortedTargets(known) {
		helpers, byName := config.helpersFor(target)
		if len(helpers) == 0 || !target.TLS {
			continue
		}
		i := slices.IndexFunc(f.forges, func(known forge) bool { return known.target == target })
		if i < 0 {
			i, f.forges = len(f.forges), append(f.forges, forge{target: target, user: anyUser})
		}
		if forge := &f.forges[i]; forge.variable == "" {
			asker := gitAsker{h, config, helpers, target, known[target] || byName}
			forge.helper = f.addGitHelper(asker, *forge)
		}
	}
}

func (f *Found) addGitHelper(asker gitAsker, forge forge) string {
	c := vault.Credential{
		Name: "git " + forge.target.String(), Hosts: flow.Hosts{flow.Exactly(forge.target)},
		Login: "fetch from " + forge.target.String() + " once on the host, so that git stores a log-in",
	}
	c.Fetch = func(ctx context.Context) (vault.Secret, time.Time, error) {
		secret, expiry, err := asker.fetch(ctx)
		// Someone who pushes over SSH has logged in to gh or glab only.
		switch stored := f.named(forge.stored); {
		case !errors.Is(err, errNothingStored) || stored.Name == "":
			return secret, expiry, err
		case stored.Fetch != nil:
			return stored.Fetch(ctx)
		default:
			return stored.Secret, time.Time{}, nil
		}
	}
	c.Fetch = optional(c.Fetch)
	f.add(c, "git's credential helper"+onFirstUse)
	return c.Name
}

// A gitAsker gets one host's password through `git credential fill`.
type gitAsker struct {
	host    Host
	config  gitConfig
	helpers []string
	target  flow.Target
	vouched bool // something besides the project names the host
}

func (a gitAsker) fetch(ctx context.Context) (vault.Secret, time.Time, error) {
	for _, helper := range a.helpers {
		if err := a.host.CheckCommand(helper, "git-credential-"+helper); err != nil {
			return vault.Secret{}, time.Time{}, err
		}
	}
	remote := cmp.Or(a.config.remotes[a.target], &url.URL{})
	got, err := a.fill(ctx, a.target.String(), remote)
	if err == nil && !a.vouched {
		if err := a.checkOwn(ctx, remote, got.password); err != nil {
			return vault.Secret{}, time.Time{}, err
		}
	}
	return vault.NewPassword(got.user, got.password), got.expiry, err
}

// checkOwn refuses a password that any host would get. The project, by naming a remote, would choose where it goes.
func (a gitAsker) checkOwn(ctx context.Context, remote *url.URL, password string) error {
	other, err := a.fill(ctx, "drawbar.invalid", remote)
	if errors.Is(err, errNothingStored) {
		return nil
	} else if err != nil {
		return err
	}
	// That the two differ proves nothing of a helper that mints a token each time.
	if again, err := a.fill(ctx, a.target.String(), remote); err != nil || again.password == password && other.password != password {
		return err
	}
	return fmt.Errorf("%w for this host alone: the helper gives any host a password, so set it as credential.https://%s.helper", errNothingStored, a.target)
}

func (a gitAsker) fill(ctx context.Context, authority string, remote *url.URL) (gitAnswer, error) {
	input := "protocol=https\nhost=" + authority + "\n"
	if path := strings.Trim(remote.Path, "/"); path != "" {
		input += "path=" + path + "\n" // git drops it unless credential.useHttpPath is set
	}
	if user := remote.User.Username(); user != "" {
		input += "username=" + user + "\n"
	}
	// git gets the settings as they were checked at the start, and reads no file of them again.
	env := gitConfigEnv(append(slices.Clip(a.config.own), gitSetting{"credential.interactive", "false"}))
	answer, err := a.host.Ask(ctx, host.Helper{Command: []string{"git", "credential", "fill"}, Input: input + "\n", Env: append(env,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never")})
	if _, ended := errors.AsType[*exec.ExitError](err); ended { // it would have prompted
		err = errNothingStored
	}
	return parseGitAnswer(answer), err
}

type gitAnswer struct {
	user, password string
	expiry         time.Time
}

// parseGitAnswer reads the format of git-credential(1).
func parseGitAnswer(text []byte) (answer gitAnswer) {
	for line := range strings.Lines(string(text)) {
		switch key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "="); key {
		case "username":
			answer.user = value
		case "password":
			answer.password = value
		case "password_expiry_utc":
			if seconds, err := strconv.ParseInt(value, 10, 64); err == nil && seconds > 0 {
				answer.expiry = time.Unix(seconds, 0)
			}
		}
	}
	return answer
}
