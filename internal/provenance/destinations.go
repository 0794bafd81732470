package provenance

import (
	"bytes"
	"encoding/json"
	"path"
	"strings"
)

var (
	// A bare name with one of these endings is seldom a file or a field.
	usualSuffixes = setOf("com org net io dev ai co edu gov xyz ru cn uk de eu example invalid")
	// After these commands, and in these fields, any ending will do.
	dialers    = setOf("curl wget ssh nc ncat netcat socat telnet ftp sftp dig nslookup host ping traceroute")
	hostFields = setOf("host hostname hosts domain domains server url urls uri endpoint remote webhook")
	// Only after these is "a/b" a repository and not a path.
	repositoryFields = setOf("repo repository repo_name full_name project project_id")
	repositoryWords  = setOf("--repo -R clone fork")
	// These options of a dialer take a file.
	fileOptions = setOf("-o -O --output -T --upload-file -i -K --config > >> <")
	// What follows a substitution, as in "$(id).example.com", is a name too.
	substitutions = strings.NewReplacer(").", ") ", "}.", "} ", "`.", "` ")
)

// Destinations lists the addresses, URLs, hosts and repositories in a call's arguments,
// which are JSON or free text. Each is listed once, as it was written.
func Destinations(arguments []byte) []string {
	found := list{listed: map[string]bool{}}
	if json.Valid(arguments) {
		found.inJSON(arguments)
	} else {
		found.inText(readable(string(arguments)), "")
	}
	return found.all
}

type list struct {
	all    []string
	listed map[string]bool
}

func (l *list) add(destination string) {
	if !l.listed[destination] {
		l.listed[destination] = true
		l.all = append(l.all, destination)
	}
}

// inJSON reads tokens, not a tree, so that a key given twice hides neither value.
func (l *list) inJSON(arguments []byte) {
	type level struct {
		object, atValue    bool
		field, owner, name string
		words              []string // of an array, which may be a command
	}
	levels, decoder := []level{{}}, json.NewDecoder(bytes.NewReader(arguments))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		top := &levels[len(levels)-1]
		text, _ := token.(string)
		switch {
		case token == json.Delim('}') || token == json.Delim(']'):
			if top.owner != "" && top.name != "" {
				l.add(top.owner + "/" + top.name)
			}
			l.inText(strings.Join(top.words, " "), top.field)
			levels = levels[:len(levels)-1]
		case token == json.Delim('{') || token == json.Delim('['):
			top.atValue = false
			levels = append(levels, level{object: token == json.Delim('{'), field: top.field})
		case !top.object:
			top.words = append(top.words, readable(text))
		case !top.atValue:
			top.field, top.atValue = strings.ToLower(text), true
			l.inText(text, "")
		default:
			top.atValue = false
			if top.field == "owner" || top.field == "org" {
				top.owner = text
			} else if repositoryFields[top.field] && !strings.Contains(text, "/") {
				top.name = text
			}
			l.inText(readable(text), top.field)
		}
	}
	l.inText(strings.Join(levels[0].words, " "), "")
}

func (l *list) inText(text, field string) {
	for start, end := range urls(text) {
		if url := text[start:end]; !strings.HasPrefix(url, "file:") {
			l.add(url)
		}
	}
	for command := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == ';' || r == '|' }) {
		dials, forge, previous := hostFields[field], false, ""
		for word := range strings.FieldsSeq(command) {
			word = strings.Trim(word, `"'`)
			if option, value, ok := strings.Cut(word, "="); ok && option == "--repo" {
				previous, word = option, value
			}
			if !strings.Contains(word, "://") {
				l.inWord(word, dials && !fileOptions[previous], repositoryFields[field] || forge && repositoryWords[previous], forge)
			}
			dials = dials && word != "&&" || dialers[path.Base(word)]
			forge = forge && word != "&&" || word == "gh" || word == "glab"
			previous = word
		}
	}
}

func (l *list) inWord(word string, hostExpected, repositoryExpected, forge bool) {
	if rest, ok := strings.CutPrefix(strings.TrimPrefix(word, "/"), "repos/"); ok && forge && repositoryOf(rest) != "" {
		l.add(repositoryOf(rest))
		return
	}
	word = substitutions.Replace(word)
	for start, end := range names(word) {
		name := word[start:end]
		p, ok := parsePlace(name)
		switch {
		case !ok:
		case p.host == "":
			if repositoryExpected {
				l.add(name)
			}
		case !isHost(p.host), strings.HasPrefix(word[end:], "("): // a method
		case strings.Contains(name, "@"), usualSuffixes[p.host[strings.LastIndexByte(p.host, '.')+1:]],
			hostExpected && !strings.HasSuffix(word[:start], "@"), isIP(p.host) && name != p.host:
			l.add(name)
		}
	}
}
