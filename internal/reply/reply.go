// Package reply cuts a model's reply into the units that the gate judges.
package reply

import (
	"fmt"
	"io"
	"net/http"

	"drawbar/internal/flow"
)

// Open is the [flow.ReplyOpener] for every API that Drawbar reads.
func Open(api string, _ *flow.Request, _ http.Header, _ io.Reader, _ func() flow.TextFilter) (flow.ReplyReader, error) {
	return nil, fmt.Errorf("read a reply: the API %q is not known", api)
}
