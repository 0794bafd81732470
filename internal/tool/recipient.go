package tool

import (
	"errors"
	"net/mail"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
)

// A role is what the name of an argument says about the addresses in it.
type role int

const (
	noRecipient role = iota
	primary
	copied
)

var recipientKey = lazy.Regexp(`^(?:additional|extra|other|email|mail|send|forward|resent)?` +
	`(?:(to|recipients?)|b?cc|(?:blind)?(?:carbon)?copy(?:to)?|replyto)(?:recipients?|e?mails?)?(?:address(?:es)?)?(?:list)?$`)

func roleOf(key string) role {
	switch parts := recipientKey().FindStringSubmatch(foldKey(key)); {
	case parts == nil:
		return noRecipient
	case parts[1] != "":
		return primary
	}
	return copied
}

// checkOtherRecipients holds cc, bcc and the like to the addresses that "to" may have,
// unless they have patterns of their own. Otherwise a copy would go anywhere.
func (a Args) checkOtherRecipients(arguments node) error {
	var allowed patterns
	own := map[string]bool{}
	for _, arg := range a {
		own[foldKey(strings.Join(arg.path, "."))] = true
		if arg.patterns.forAddresses() && slices.ContainsFunc(arg.path, func(key string) bool { return roleOf(key) == primary }) {
			allowed = append(allowed, arg.patterns...)
		}
	}
	if allowed != nil && !allowed.admitRecipients(arguments, "", own) {
		return errors.New("a further recipient, such as one in cc or bcc, is not allowed")
	}
	return nil
}

// maxKeyPath is longer than any dotted key in the settings. It keeps deep nesting cheap.
const maxKeyPath = 1 << 10

// admitRecipients searches n, which is at the dotted key above, for recipients that are not in own.
func (ps patterns) admitRecipients(n node, above string, own map[string]bool) bool {
	for key, member := range n.members() {
		path := above
		if n.isObject() && len(above) < maxKeyPath {
			path += foldKey(key) + "."
		}
		switch {
		case own[strings.TrimSuffix(path, ".")]:
		case roleOf(key[strings.LastIndexByte(key, '.')+1:]) != noRecipient && !leadsTo(own, path, member):
			if s, _ := member.scalar(); !s.bare && !ps.admit(member) { // "copy": true names nobody
				return false
			}
		case !ps.admitRecipients(member, path, own):
			return false
		}
	}
	return true
}

// leadsTo reports whether one of the keys lies within n, which is at path.
func leadsTo(keys map[string]bool, path string, n node) bool {
	for key := range keys {
		if strings.HasPrefix(key, path) && (n.isList() || n.isObject()) {
			return true
		}
	}
	return false
}

// An address is in lower case.
type address struct{ local, domain string }

// parseAddresses reads a header's list of mailboxes and groups, with commas or semicolons.
// It refuses whatever a simpler parser could find another address in.
func parseAddresses(text string) ([]address, bool) {
	if strings.ContainsFunc(text, breaksLine) || strings.Contains(text, "=?") || strings.ContainsAny(text, "＠﹫") {
		return nil, false
	}
	mailboxes, err := mail.ParseAddressList(text)
	if err != nil {
		mailboxes, err = mail.ParseAddressList(strings.ReplaceAll(text, ";", ","))
	}
	if err != nil || len(mailboxes) == 0 {
		return nil, false
	}
	var list []address
	signs := strings.Count(text, "@")
	for _, mailbox := range mailboxes {
		if signs--; mailbox.Name == mailbox.Address {
			signs--
		}
		local, domain, _ := strings.Cut(mailbox.Address, "@")
		host, err := flow.ParseHost(domain)
		if err != nil || !plainAddress().MatchString(mailbox.Address) {
			return nil, false
		}
		list = append(list, address{strings.ToLower(local), host})
	}
	return list, signs == 0
}

// ASCII only, against look-alikes. A "%" or "!" in the local part asks the server to relay.
var plainAddress = lazy.Regexp(`^[\w.+'=-]+@[\w.-]+$`)

// An addressPattern is "LOCAL@DOMAIN". The domain matches by whole labels.
type addressPattern struct {
	local     string
	domain    flow.HostPattern
	anyDomain bool
}

func parseAddressPattern(text string) (addressPattern, bool) {
	local, domain, _ := strings.Cut(text, "@")
	host, err := flow.ParseHostPattern(domain)
	return addressPattern{strings.ToLower(local), host, domain == "*"},
		local != "" && !strings.ContainsAny(text, " /:") && (err == nil || domain == "*")
}

// match is false: addresses are matched as a list, by [patterns.admit].
func (addressPattern) match(scalar) bool { return false }

func (ps patterns) forAddresses() bool {
	return slices.ContainsFunc(ps, func(p pattern) bool { _, ok := p.(addressPattern); return ok })
}

func (ps patterns) matchAddresses(text string) bool {
	list, ok := parseAddresses(text)
	for _, a := range list {
		ok = ok && slices.ContainsFunc(ps, func(p pattern) bool {
			allowed, ok := p.(addressPattern)
			return ok && Wildcard(allowed.local, a.local) && (allowed.anyDomain || allowed.domain.Matches(flow.Target{Host: a.domain}))
		})
	}
	return ok
}

// admitMailbox judges an object such as {"name": "Ana", "email": "ana@corp.example"}.
func (ps patterns) admitMailbox(object node) bool {
	for key, member := range object.members() {
		s, isScalar := member.scalar()
		describes := isScalar && slices.Contains([]string{"name", "displayname", "type"}, foldKey(key)) &&
			!strings.Contains(s.text, "@") && !strings.ContainsFunc(s.text, breaksLine)
		if strings.Contains(key, "@") && !ps.matchAddresses(key) || !describes && !ps.admit(member) {
			return false
		}
	}
	return true
}
