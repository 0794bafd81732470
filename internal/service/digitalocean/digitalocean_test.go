package digitalocean_test

import (
	"net/http"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/service/digitalocean"
	"drawbar/internal/service/servicetest"
)

var service = digitalocean.Service{}

func TestCases(t *testing.T) { servicetest.Run(t, service) }

func TestNoRespellingIsMilder(t *testing.T) {
	servicetest.Respell(t, service)
}

func TestRefusalIsTheAPIsOwnError(t *testing.T) {
	reply := service.Refuse(flowtest.Request(t, "DELETE", "https://api.digitalocean.com/v2/droplets/42", nil), "no")
	if want := `{"id":"forbidden","message":"no"}` + "\n"; reply.Status != 403 || string(reply.Body) != want {
		t.Errorf("got %d %s, want %s", reply.Status, reply.Body, want)
	}
}

func FuzzInspect(f *testing.F) {
	servicetest.Fuzz(f, service, func(t *testing.T, r *flow.Request, ops []flow.Operation) {
		if ops[0].Scope == "" || r.Method == http.MethodDelete && ops[0].Effect == flow.Read {
			t.Errorf("%s covers the whole host, or deletes as a read: %+v", r.Line(), ops)
		}
	})
}

func BenchmarkInspect(b *testing.B) {
	servicetest.Benchmark(b, service, "list Droplets", "create a Droplet", "rebuild")
}
