package github

import "drawbar/internal/service/call"

// site is the web site and the content hosts.
var site = call.API{Locate: locatePage, Rails: true}

// Logging in, as gh auth login does. The bodies hold secrets, and as reads are never shown.
var pages = call.Table{ReadingPosts: call.Routes{"login/device/code", "login/oauth/access_token"}}

func locatePage(_ string, segments []string) call.Place {
	place := call.Place{Table: &pages, Path: segments}
	if len(segments) >= 2 {
		place.Scope = repository(segments[0], segments[1])
	}
	return place
}
