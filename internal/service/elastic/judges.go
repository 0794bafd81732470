package elastic

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/service/call"
)

const maxNames = 300 // characters of names or statement in a summary

// hasKey judges a write that any of keys, at any depth, makes destructive.
func hasKey(note string, keys ...string) func(any) verdict {
	return func(document any) verdict {
		for _, key := range keys {
			if len(findAll(nil, document, key)) > 0 {
				return destructive(note)
			}
		}
		return write
	}
}

func aliasActions(document any) verdict {
	removals := findAll(nil, member(document, "actions"), "remove_index")
	if len(removals) == 0 {
		return write
	}
	var names []string
	for _, removal := range removals {
		list, _ := member(removal, "indices").([]any)
		for _, item := range slices.Concat(list, []any{member(removal, "index"), member(removal, "indices")}) {
			if name, ok := item.(string); ok {
				names = append(names, call.Word(name))
			}
		}
	}
	slices.Sort(names)
	return destructive(strings.TrimSpace("delete index " + plain.Clip(strings.Join(names, ", "), maxNames)))
}

// restore is destructive where it may land on closed indices or the cluster's own state.
func restore(document any) verdict {
	switch global := member(document, "include_global_state"); {
	case global != nil && global != false && global != "false", member(document, "feature_states") != nil:
		return destructive("replacing the cluster's state")
	case member(document, "rename_pattern") == nil || member(document, "rename_replacement") == nil:
		return destructive("replacing any closed index of the same name")
	}
	return write
}

func moveStep(document any) verdict {
	if member(document, "next_step", "phase") == "delete" {
		return destructive("to the delete phase")
	}
	return write
}

// securityPatch finds users and roles removed by a JSON Patch of their whole list.
func securityPatch(t target, start int) verdict {
	if t.method != http.MethodPatch || len(t.path[start:]) > 4 {
		return write
	}
	return byBody(func(document any) verdict {
		steps, _ := document.([]any)
		for _, step := range steps {
			path, _ := member(step, "path").(string)
			op, _ := member(step, "op").(string)
			if path == "" || strings.EqualFold(op, "remove") && strings.Count(path, "/") == 1 {
				return destructive("removing " + call.Word(plain.Clip(path, maxNames)))
			}
		}
		return write
	})(t, start)
}

// typedOrDocument judges INDEX/_doc/_bulk and the like. Today that is a document
// with an odd id, but in Elasticsearch 6 it is the API, for the type "_doc".
func typedOrDocument(t target, start int) verdict {
	switch t.path[start+1] {
	case "_update_by_query":
		return byBody(scripted)(t, start)
	case "_delete_by_query":
		if len(call.FormValues(t.request.URL.RawQuery, "q")) > 0 {
			return destructive("")
		}
		return byBody(hasKey("", "query"))(t, start)
	}
	if documents, err := payloads(t.request); err == nil && member(documents[0], "delete") == nil {
		return write // a delete is the only whole bulk body that is one JSON value
	}
	return bulk(t, start)
}

var dryRun = verdict{effect: flow.Read, note: "a dry run"}

func rollover(t target, _ int) verdict {
	if asksDryRun(t.request) {
		return dryRun
	}
	return write
}

func reroute(t target, start int) verdict {
	return byBody(func(document any) verdict {
		if asksDryRun(t.request) && member(document, "dry_run") == nil { // the body's word is the last
			return dryRun
		}
		return hasKey("accepting the loss of a shard's data", "allocate_empty_primary", "allocate_stale_primary")(document)
	})(t, start)
}

// asksDryRun accepts only a query that every parser reads alike. The servers end it at a "#".
func asksDryRun(r *flow.Request) bool {
	query, err := url.ParseQuery(r.URL.RawQuery)
	values := query["dry_run"]
	return err == nil && !strings.Contains(r.URL.RawQuery, "#") && len(values) == 1 && (values[0] == "true" || values[0] == "")
}
