//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// An sshUser has a key that OpenSSH's own server admits, and acme/shop there.
type sshUser struct {
	*user
	port string
	sshd *process
}

// newSSHUser adds config to the server's. Nothing is in known_hosts yet.
func newSSHUser(t *testing.T, config string) *sshUser {
	u := &sshUser{user: newUser(t)}
	u.port = u.freePort()
	// ssh and sshd take HOME and the shell from the account, which the machine may not even have.
	u.write("~/passwd", fmt.Sprintf("git:x:%d:%d::%s:/bin/sh\n", os.Getuid(), os.Getgid(), u.home))
	u.write("~/group", fmt.Sprintf("git:x:%d:\n", os.Getgid()))
	u.setenv("LD_PRELOAD=libnss_wrapper.so", "NSS_WRAPPER_PASSWD="+u.path("~/passwd"), "NSS_WRAPPER_GROUP="+u.path("~/group"))
	u.write("~/sshd/config", fmt.Sprintf(`%s
		ListenAddress 127.0.0.1:%s
		HostKey %[3]s/key
		AuthorizedKeysFile %[3]s/admitted
		PidFile none
		StrictModes no
		PasswordAuthentication no
		KbdInteractiveAuthentication no
		ForceCommand sh %[3]s/forge
		`, config, u.port, u.path("~/sshd")))
	// Like a forge, it has its repositories in one folder, with or without a slash before their names.
	u.write("~/sshd/forge", `echo "$SSH_ORIGINAL_COMMAND" >>~/sshd/commands; echo $$ >~/sshd/pid; cd ~/forge; PATH=~/bin:$PATH
		eval "exec $(echo "$SSH_ORIGINAL_COMMAND" | sed "s|'/|'|")"`)
	u.write("~/sshd/commands", "")
	u.host(`mkdir -m 700 ~/.ssh; ssh-keygen -qt ed25519 -N '' -f ~/.ssh/id_ed25519; ssh-keygen -qt ed25519 -N '' -f ~/sshd/key
		cp ~/.ssh/id_ed25519.pub ~/sshd/admitted; git clone -q --bare . ~/forge/acme/shop.git`)
	// The lines before these hold only the public half.
	for _, line := range strings.Split(u.read("~/.ssh/id_ed25519"), "\n")[4:6] {
		u.secret(line)
	}
	u.sshd = u.start("/usr/sbin/sshd", "-De", "-f", u.path("~/sshd/config"))
	u.sshd.untilPrinted("Server listening")
	return u
}

// githubUser knows the server as github.com, and has it as origin.
func githubUser(t *testing.T, config, settings string) *sshUser {
	u := newSSHUser(t, config)
	u.trust("github.com")
	u.host("git remote add origin git@github.com:acme/shop.git")
	u.settings(settings + u.reroute("github.com:22"))
	return u
}

const offersVersion2 = "AcceptEnv GIT_PROTOCOL"

func (u *sshUser) trust(name string) {
	u.write("~/.ssh/known_hosts", name+" "+u.read("~/sshd/key.pub"))
}

func (u *sshUser) reroute(address string) string {
	return fmt.Sprintf("[network]\nconnect_to = { %q = \"127.0.0.1:%s\" }\n", address, u.port)
}

// commands returns what the server has been asked to run since the last call.
func (u *sshUser) commands() string {
	defer u.write("~/sshd/commands", "")
	return u.read("~/sshd/commands")
}

func (u *sshUser) startAgent() {
	u.setenv("SSH_AUTH_SOCK=" + u.path("~/agent"))
	u.start("ssh-agent", "-Da", u.path("~/agent")).untilPrinted("Agent pid")
}

// idle reports whether the server's last command has ended.
func (u *sshUser) idle() bool {
	_, err := os.Stat("/proc/" + strings.TrimSpace(u.read("~/sshd/pid")))
	return err != nil
}
