package sandbox

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// systemFiles send every look-up to the stub on 127.0.0.1, and name the user.
func systemFiles(home string) map[string][]byte {
	hostname, _ := os.Hostname()
	name := cmp.Or(os.Getenv("USER"), "user")
	return map[string][]byte{
		"/etc/resolv.conf":   []byte("nameserver 127.0.0.1\n"),
		"/etc/hosts":         []byte("127.0.0.1 localhost " + hostname + "\n::1 localhost ip6-localhost ip6-loopback\n"),
		"/etc/nsswitch.conf": []byte("passwd: files\ngroup: files\nhosts: files dns\nnetworks: files\nprotocols: files\nservices: files\n"),
		"/etc/passwd":        withHome(withAccount("/etc/passwd", name, os.Geteuid(), fmt.Sprintf("%d:::/bin/sh", os.Getegid())), os.Geteuid(), home),
		"/etc/gitconfig":     gitDefaults(),
		"/etc/group":         withAccount("/etc/group", name, os.Getegid(), ""),
	}
}

// gitDefaults lets a plain "git push" work on a new branch, whose upstream
// cannot be saved in a read-only .git/config. Any setting of the user's wins.
func gitDefaults() []byte {
	var system []byte
	if info, err := os.Stat("/etc/gitconfig"); err == nil && openToOthers(info) {
		system, _ = os.ReadFile("/etc/gitconfig")
	}
	return []byte("[push]\n\tdefault = current\n" + strings.TrimPrefix(string(system), "\uFEFF"))
}

// withAccount returns a passwd or group file that lists id. An account from a
// directory service is unknown inside, which git, ssh and Node take as fatal.
func withAccount(file, name string, id int, rest string) []byte {
	content, _ := os.ReadFile(file)
	for line := range strings.Lines(string(content)) {
		if fields := strings.Split(line, ":"); len(fields) > 2 && fields[2] == strconv.Itoa(id) {
			return content
		}
	}
	return append(fmt.Appendf(nil, "%s:x:%d:%s\n", name, id, rest), content...)
}

// withHome sets an account's home folder. Java and ssh look there, and not at HOME.
func withHome(passwd []byte, id int, home string) []byte {
	if strings.ContainsAny(home, ":\n") {
		return passwd
	}
	var edited []byte
	for line := range strings.Lines(string(passwd)) {
		fields := strings.Split(line, ":")
		if len(fields) == 7 && fields[2] == strconv.Itoa(id) {
			fields[5] = home
		}
		edited = append(edited, strings.Join(fields, ":")...)
	}
	return edited
}

// systemSecrets lists the settings that are closed to other users. Root, or a
// member of a group such as ssl-cert, could otherwise read them inside.
func systemSecrets() []string {
	var secrets []string
	for _, folder := range []string{"/etc", "/usr/etc", "/usr/local/etc"} {
		_ = filepath.WalkDir(realPath(folder), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Type() == fs.ModeSymlink {
				return nil //nolint:nilerr // what we cannot read, the command cannot either
			}
			if info, err := entry.Info(); err == nil && !openToOthers(info) {
				secrets = append(secrets, path)
				if entry.IsDir() {
					return fs.SkipDir
				}
			}
			return nil
		})
	}
	return secrets
}

func openToOthers(info fs.FileInfo) bool {
	if info.IsDir() {
		return info.Mode()&0o001 != 0
	}
	return info.Mode()&0o004 != 0
}

// kernelName has nothing to do on Linux, where a folder without links has one name.
func kernelName(folder string) string { return folder }
