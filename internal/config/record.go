package config

import (
	"net/url"
	"time"
)

// Record is what the record keeps, and for how long.
type Record struct {
	Bodies  bool // whole requests and replies, redacted
	MaxAge  time.Duration
	MaxSize int64 // in bytes
}

// Export is where the record's events are sent. It is off if Endpoint is nil.
type Export struct {
	Endpoint   *url.URL // of an OTLP receiver, over HTTP
	HeadersEnv string   // the variable that holds "key=value,key=value"; "" for none
	Private    bool     // nothing of this workspace is sent
}

func (l *loader) recordFields() []field {
	r := &l.settings.Record
	return []field{
		{"bodies", into(&r.Bodies, boolean)},
		{"max_age", forAllWorkspaces(into(&r.MaxAge, age))},
		{"max_size", forAllWorkspaces(into(&r.MaxSize, size))},
	}
}

func (l *loader) exportFields() []field {
	e := &l.settings.Export
	return []field{
		{"otlp_endpoint", forAllWorkspaces(into(&e.Endpoint, webURL("https://otel.example.com:4318", "put it in a variable, and name that in headers_env")))},
		{"headers_env", forAllWorkspaces(into(&e.HeadersEnv, variable))},
		{"private", into(&e.Private, boolean)},
	}
}

// forAllWorkspaces refuses a key in a workspace's table.
func forAllWorkspaces(set func(*value) error) func(*value) error {
	return func(v *value) error {
		if v.inWorkspace() {
			return v.problem("cannot be set for one workspace, since all share one record").withHint("move it to [%s]", v.parent.key)
		}
		return set(v)
	}
}

func age(v *value) (time.Duration, error) {
	d, err := duration(v)
	if err == nil && d == 0 {
		return 0, v.problem("must be above zero, or nothing would be kept")
	}
	return d, err
}
