package llm_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"drawbar/internal/flow"
)

func everywhere(turn flow.Turn, swaps ...flow.Swap) flow.Edits {
	e := flow.Edits{Swaps: map[int][]flow.Swap{}, InCalls: swaps}
	for i := range turn.Spans() {
		e.Swaps[i] = swaps
	}
	return e
}

func TestSwapsReachEveryLayerOfJSONAndLeaveEachValid(t *testing.T) {
	random, reader := rand.New(rand.NewPCG(7, 8)), newReader()
	awkward := []string{"Zplain", `Z"q\`, `Z\n/é😀`, "Z<&>\t"}
	for range 1000 {
		swap := flow.Swap{From: awkward[random.IntN(len(awkward))], To: "Y" + awkward[random.IntN(len(awkward))][1:]}
		text, layers := "a = "+swap.From+"\nb = "+swap.From+swap.From, random.IntN(5)
		want := strings.ReplaceAll(text, swap.From, swap.To)
		for range layers {
			text = `{"v":` + quote(random, text) + `}`
		}
		turn := mustRead(t, reader, post(t, responsesURL, `{"input":[{"type":"function_call","arguments":`+quote(random, text)+
			`},{"type":"function_call_output","output":`+quote(random, text)+`}]}`))
		edited, err := turn.Edit(everywhere(turn, swap))
		var body struct {
			Input [2]struct{ Arguments, Output string }
		}
		if err != nil || json.Unmarshal(edited, &body) != nil {
			t.Fatalf("Edit = %s, %v", edited, err)
		}
		for _, got := range []string{body.Input[0].Arguments, body.Input[1].Output} {
			for range layers {
				var inner struct{ V string }
				if err := json.Unmarshal([]byte(got), &inner); err != nil {
					t.Fatalf("%v in %s", err, got)
				}
				got = inner.V
			}
			if got != want {
				t.Fatalf("under %d layers, got %q, want %q", layers, got, want)
			}
		}
	}
}

// In these, each KEY is to be swapped and each \u004bEY is to stay.
func TestSwapsChangeNothingElse(t *testing.T) {
	reader := newReader()
	for url, body := range map[string]string{
		messagesURL: `{"messages":[{"role":"assistant","content":[
			{"type":"thinking","thinking":"the \u004bEY","signature":"c2ln"},
			{"type":"web_search_tool_result","content":[{"title":"a \u004bEY","encrypted_content":"ZW5j"}]},
			{"type":"web_fetch_tool_result","content":{"text":"a KEY"}},
			{"type":"tool_use","id":"\u004bEY","input":{"KEY" : ["\u0041 KEY", 1.50]}}]},
			{"role":"user","content":[{"type":"novel","text":"a KEY","signature":"c2ln"},{"type":"novel","word":"KEY"},
			{"type":"tool_result","content":"KEY\nContents of /p/CLAUDE.md:\nKEY {\"cut\":\"sh\\nKEY"}]}]}`,
		chatURL: `{"messages":[{"role":"assistant","tool_calls":[{"function":{"arguments":"{\"a\":\"KEY\"}"}}]},{"role":"tool","content":"KEY"}]}`,
		geminiURL: `{"contents":[{"role":"model","parts":[{"functionCall":{"args":{"a":"KEY"}},"thoughtSignature":"c2ln"},{"functionCall":{"name":"f"}},
			{"toolResponse":{"response":{"text":"a \u004bEY"}},"thoughtSignature":"c2ln"}]},
			{"parts":[{"functionResponse":{"response":{"KEY":"KEY","signature":"c2ln"}}}]}]}`,
		converseURL: `{"messages":[{"role":"assistant","content":[{"toolUse":{"input":{"a":"KEY"}}}]},
			{"role":"user","content":[{"toolResult":{"content":[{"json":{"id":"KEY"}}]}}]}]}`,
	} {
		for _, to := range []string{"one", "one", "two"} { // the cache answers the second, and must not the third
			turn := mustRead(t, reader, post(t, url, body))
			if got, err := turn.Edit(everywhere(turn, flow.Swap{From: "KEY", To: to})); string(got) != strings.ReplaceAll(body, "KEY", to) {
				t.Errorf("Edit = %s, %v", got, err)
			}
		}
	}
}

func TestEditsCombine(t *testing.T) {
	const body = `{"input":["abc abcd","abc","abc"],"n":[{"x":123}]}`
	turn := mustRead(t, newReader(), post(t, responsesURL, body))
	swaps := []flow.Swap{{From: "abc", To: "abcd"}, {From: "abcd", To: "long"}}
	got, err := turn.Edit(flow.Edits{Texts: map[int]string{1: "new"}, Swaps: map[int][]flow.Swap{0: swaps, 1: swaps}, Remove: []string{"absent"}})
	if string(got) != `{"input":["abcd long","new","abc"],"n":[{"x":123}]}` {
		t.Errorf("Edit = %s, %v", got, err)
	}
	for _, bad := range []flow.Edits{{Swaps: map[int][]flow.Swap{3: swaps}}, {InCalls: []flow.Swap{{To: "a"}}}, {InCalls: []flow.Swap{{From: "\xc3"}}}} {
		if got, err := turn.Edit(bad); err == nil {
			t.Errorf("Edit(%v) = %s, want an error", bad, got)
		}
	}
}
