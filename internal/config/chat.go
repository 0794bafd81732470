package config

import (
	"net/url"
	"strings"

	"drawbar/internal/flow"
)

// A chatTable is a table that names an OpenAI-compatible endpoint, and where its keys go.
type chatTable struct {
	url, model, keyEnv *string
	last               **value // the innermost that applies
}

func (l *loader) judge() chatTable {
	j := &l.settings.Detect.Judge
	return chatTable{&j.URL, &j.Model, &j.KeyEnv, &l.judgeTable}
}

func (l *loader) quarantine() chatTable {
	q := &l.settings.Quarantine
	return chatTable{&q.URL, &q.Model, &q.KeyEnv, &l.quarantineTable}
}

func (c chatTable) fields() []field {
	return []field{{"url", into(c.url, chatURL)}, {"model", into(c.model, anyText)}, {"key_env", into(c.keyEnv, variable)}}
}

func (l *loader) setChat(c chatTable, fields []field) func(*value) error {
	return func(v *value) error {
		if *c.last = v; v.byKey["url"] != nil {
			*c.keyEnv = "" // an outer table's key is for the outer table's endpoint
		}
		return l.setFields(v, fields)
	}
}

// check comes last, since a workspace may set one key and leave the rest to the outer table.
func (c chatTable) check(what string) error {
	switch table := *c.last; {
	case *c.url != "" && strings.TrimSpace(*c.model) == "":
		return table.problem(`the key "model" is missing`)
	case *c.url == "" && table != nil && len(table.items) > 0 && table.byKey["url"] == nil:
		return table.problem(`the key "url" is missing`).withHint(`url = "" turns %s off`, what)
	}
	return nil
}

func chatURL(v *value) (string, error) {
	u, err := webURL("https://api.example.com/v1", "put the key in a variable, and name that in key_env")(v)
	if u == nil {
		return "", err
	}
	return strings.TrimSpace(v.text), nil
}

// webURL reads "" as nil. It repeats no part of the value in its errors, as that may hold a key.
func webURL(example, passwordHint string) reader[*url.URL] {
	return func(v *value) (*url.URL, error) {
		what := "a URL such as " + quote(example)
		written, err := text(v, what)
		if written = strings.TrimSpace(written); err != nil || written == "" {
			return nil, err
		}
		u, err := url.Parse(written)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" {
			return nil, v.problem("expected %s", what)
		}
		if u.User != nil {
			return nil, v.problem("the URL may hold no user or password").withHint("%s", passwordHint)
		}
		if _, err := flow.TargetOf(u); err != nil {
			return nil, v.problem("the URL has no valid host and port").withHint("write %s", what)
		}
		return u, nil
	}
}
