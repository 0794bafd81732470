package trace

import "time"

// The kinds of event that tell of what was transferred.
const (
	KindBody           Kind = "body"
	KindPackageFetched Kind = "package_fetched"
)

// MaxBody is how many bytes of a body are kept.
const MaxBody = 16 << 20

// The directions of a [Body].
const (
	BodySent     = "sent"
	BodyReceived = "received"
)

// A Body is the redacted body of a request or its reply. It is recorded only if the settings ask for it.
type Body struct {
	Direction   string `json:"direction"`
	Host        string `json:"host,omitempty"`
	ContentType string `json:"content_type,omitempty"`
	Size        int64  `json:"size"`             // of the whole body, in bytes
	Cut         bool   `json:"cut,omitempty"`    // Text is only its start
	Binary      bool   `json:"binary,omitempty"` // it is not text, so Text is empty
	Text        string `json:"text,omitempty"`
}

// PackageFetched says that a package was downloaded from a registry.
type PackageFetched struct {
	Ecosystem string    `json:"ecosystem"`
	Name      string    `json:"name"`
	Version   string    `json:"version,omitempty"`
	Host      string    `json:"host,omitempty"`
	Published time.Time `json:"published,omitzero"`
}

// Kind implements [Payload].
func (Body) Kind() Kind { return KindBody }

// Kind implements [Payload].
func (PackageFetched) Kind() Kind { return KindPackageFetched }
