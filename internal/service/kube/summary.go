package kube

import (
	"strings"

	"drawbar/internal/service/call"
)

// summary reads "patch deployments.apps/web/scale in namespace shop".
func (c *apiCall) summary(verb, name string) string {
	object := c.object(name)
	if c.subresource != "" {
		object += "/" + call.Word(c.subresource)
	}
	text := verb + " " + object + c.where()
	// The server ignores selectors on a call that names its object, and on a create.
	if c.name == "" && verb != "create" && c.URL.RawQuery != "" {
		query := c.URL.Query()
		if selector := query.Get("labelSelector"); selector != "" {
			text += " with labels " + call.Word(selector)
		}
		if selector := query.Get("fieldSelector"); selector != "" {
			text += " with fields " + call.Word(selector)
		}
	}
	return text + c.impersonation()
}

// object spells a resource as kubectl takes it.
func (c *apiCall) object(name string) string {
	object := c.resource
	if c.group != "" {
		object += "." + c.group
	}
	if name != "" {
		object += "/" + name
	}
	return call.Word(object)
}

func (c *apiCall) where() string {
	var text string
	if c.namespace != "" {
		text = " in namespace " + call.Word(c.namespace)
	}
	if c.prefix != "" {
		text += " on " + call.Word(c.prefix)
	}
	return text
}

func (c *apiCall) impersonation() string {
	user := c.Header.Get("Impersonate-User")
	if user == "" {
		return ""
	}
	text := " as " + call.Word(user)
	if groups := c.Header["Impersonate-Group"]; len(groups) > 0 {
		text += " of " + call.Word(strings.Join(groups, ","))
	}
	return text
}
