package mongo_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/service/mongo"
	"drawbar/internal/service/servicetest"
)

func inspect(t *testing.T, action, body string) flow.Operation {
	t.Helper()
	return servicetest.Inspect(t, mongo.Service{}, flowtest.Request(t, "POST", "https://data.test/action/"+action, []byte(body)))[0]
}

func TestCases(t *testing.T) { servicetest.Run(t, mongo.Service{}) }

func TestNoRespellingIsMilder(t *testing.T) {
	servicetest.Respell(t, mongo.Service{})
}

func randomPipeline(random *rand.Rand, depth int) (string, flow.Effect) {
	var stages []string
	worst := flow.Read
	for range random.IntN(4) {
		stage, effect := `{"$set":{"$merge":"$out"}}`, flow.Read
		switch n := random.IntN(12); {
		case n == 0:
			stage, effect = `{"$\u006fut":"x"}`, flow.Destructive
		case n == 1:
			stage, effect = `{"$merge":"$out"}`, flow.Write
		case n < 6 && depth < 4:
			stage, effect = randomPipeline(random, depth+1)
			stage = fmt.Sprintf([]string{
				`{"$lookup":{"pipeline":%s}}`, `{"$unionWith":{"pipeline":%s}}`, `{"$facet":{"a":[],"b":%s}}`,
				`{"$rankFusion":{"input":{"pipelines":{"a":%s}}}}`,
			}[n-2], stage)
		}
		stages, worst = append(stages, stage), min(worst, effect)
	}
	return "[" + strings.Join(stages, ",") + "]", worst
}

func TestAPipelineTakesTheEffectOfItsWorstStage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		pipeline, want := randomPipeline(random, 0)
		if op := inspect(t, "aggregate", `{"pipeline":`+pipeline+`}`); op.Effect != want || op.Unread != nil {
			t.Fatalf("%s is %+v, want %v", pipeline, op, want)
		}
	}
}

func TestPastALimitOnlyAnAggregationIsUnread(t *testing.T) {
	deep := strings.Repeat(`[{"$facet":{"a":`, 200) + "[]" + strings.Repeat("}}]", 200)
	huge := `{"pipeline":[]}` + strings.Repeat(" ", 32<<20)
	for _, body := range []string{`{"pipeline":` + deep + `}`, huge} {
		if op := inspect(t, "aggregate", body); op.Effect != flow.Destructive || !errors.Is(op.Unread, flow.ErrTooLarge) {
			t.Errorf("got %v, %v", op.Effect, op.Unread)
		}
	}
	if op := inspect(t, "insertMany", huge); op.Effect != flow.Write || op.Unread != nil {
		t.Errorf("got %v, %v", op.Effect, op.Unread)
	}
}

func TestRefusalIsTheAPIsError(t *testing.T) {
	reply := mongo.Service{}.Refuse(nil, "no")
	if reply.Status != http.StatusForbidden || string(reply.Body) != `{"error":"no","error_code":"Forbidden"}`+"\n" {
		t.Errorf("got %d %s", reply.Status, reply.Body)
	}
}

func FuzzInspect(f *testing.F) {
	servicetest.Fuzz(f, mongo.Service{}, func(t *testing.T, r *flow.Request, ops []flow.Operation) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/action/deleteMany") && ops[0].Effect != flow.Destructive {
			t.Errorf("%s is %+v", r.Line(), ops[0])
		}
	})
}

func BenchmarkInspect(b *testing.B) {
	servicetest.Benchmark(b, mongo.Service{}, "find", "delete one", "out", "a field named out")
}

func BenchmarkMatchMiss(b *testing.B) {
	r := flowtest.Request(b, "POST", "https://api.example.test/v1/messages", nil)
	for b.Loop() {
		mongo.Service{}.Match(r)
	}
}
