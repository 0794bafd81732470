package gitssh

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/plain"
)

// The only programs that a server is ever asked to run.
const (
	uploadPack      = "git-upload-pack"
	receivePack     = "git-receive-pack"
	lfsAuthenticate = "git-lfs-authenticate"
)

const (
	maxPath  = 1024
	maxShown = 100
)

var (
	// Names reach the shell through %r and %n in the user's own config, unquoted.
	userName = lazy.Regexp(`^\w[\w.+@-]{0,127}$`)
	hostName = lazy.Regexp(`^[\w:][\w.:-]{0,252}$`)
	// Quoting alone would do for a POSIX shell, but forges and Windows split a command in their own ways.
	pathText = lazy.Regexp(`^[\pL\pM\pN_./~][\pL\pM\pN_./~ +@:=,%-]*$`)
)

// A Server is an SSH server as a remote names it, before the user's config has had its say.
type Server struct {
	Host string
	Port uint16 // 0 if none is given
}

// A call is all that the sandbox chooses.
type call struct {
	Server
	user      string
	program   string
	path      string
	operation string // of git-lfs-authenticate
	version2  bool
}

func parseCall(query url.Values) (c call, err error) {
	c.version2 = slices.Contains(strings.Split(query.Get("protocol"), ":"), "version=2")
	if c.user, c.Server, err = parseDestination(query.Get("destination"), query.Get("port")); err != nil {
		return call{}, err
	}
	switch c.program, c.path, _ = strings.Cut(query.Get("command"), " "); c.program {
	case uploadPack, receivePack:
	case lfsAuthenticate:
		space := strings.LastIndexByte(c.path, ' ')
		if c.path, c.operation = c.path[:max(space, 0)], c.path[space+1:]; c.operation != "download" && c.operation != "upload" {
			return call{}, fmt.Errorf("%s is not an operation of Git LFS", shown(c.operation))
		}
	default:
		return call{}, fmt.Errorf("only %s, %s and %s can be run, not %s", uploadPack, receivePack, lfsAuthenticate, shown(c.program))
	}
	if len(c.path) > 1 && c.path[0] == '\'' && c.path[len(c.path)-1] == '\'' {
		c.path = c.path[1 : len(c.path)-1]
	}
	return c, checkPath(c.path)
}

func parseDestination(destination, port string) (user string, server Server, err error) {
	if at := strings.LastIndexByte(destination, '@'); at >= 0 {
		if user, destination = destination[:at], destination[at+1:]; !userName().MatchString(user) {
			return "", Server{}, fmt.Errorf("%s is not a user name", shown(user))
		}
	}
	if server.Host = strings.Trim(destination, "[]"); !hostName().MatchString(server.Host) {
		return "", Server{}, fmt.Errorf("%s is not a host name", shown(destination))
	}
	if port != "" {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return "", Server{}, fmt.Errorf("%s is not a port from 1 to 65535", shown(port))
		}
		server.Port = uint16(number)
	}
	return user, server, nil
}

func checkPath(path string) error {
	segments := strings.Split(path, "/")
	switch {
	case len(path) > maxPath:
		return fmt.Errorf("the repository's path is longer than %d bytes", maxPath)
	case strings.Trim(path, "/") == "":
		return errors.New("the remote names no repository")
	case !pathText().MatchString(path) || strings.Contains(path, " -"):
		return fmt.Errorf("the repository's path %s may hold only letters, digits, spaces and -_./~+@:=,%% and no word may start with -", shown(path))
	case slices.Contains(segments, ".") || slices.Contains(segments, ".."):
		// A grant covers the path as it is written.
		return fmt.Errorf("write the repository's path %s without . or .. in it", shown(path))
	}
	return nil
}

// destination returns ssh's arguments for the server, as the remote spells it.
func (c call) destination() []string {
	name := c.Host
	if c.user != "" {
		name = c.user + "@" + name
	}
	if c.Port == 0 {
		return []string{name}
	}
	return []string{"-p", strconv.Itoa(int(c.Port)), name}
}

// commandLine is what the server gets. The path is quoted as git does it, which forges insist on.
func (c call) commandLine(program string) string {
	if program == lfsAuthenticate {
		return shellLine([]string{program, c.path, c.operation})
	}
	return program + " '" + c.path + "'"
}

// url returns the repository's place at target, as smart HTTP has it.
func (c call) url(target flow.Target) *url.URL {
	return &url.URL{Scheme: target.Scheme(), Host: target.String(), Path: "/" + strings.Trim(c.path, "/")}
}

var needsNoQuotes = lazy.Regexp(`^[\w./@:+-]+$`)

func shellLine(words []string) string {
	words = slices.Clone(words)
	for i, word := range words {
		if !needsNoQuotes().MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

func shown(text string) string { return plain.Quote(plain.Clip(text, maxShown)) }
