package call_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/service/call"
)

const (
	asJSON = "application/json"
	asForm = "application/x-www-form-urlencoded"
)

func post(t testing.TB, query, contentType, body string) *flow.Request {
	return flowtest.Request(t, "POST", "https://api.test/things?"+query, []byte(body), "Content-Type", contentType)
}

// encodings returns a request for each way to send fields, nested under "outer".
func encodings(t *testing.T, fields map[string]string) []*flow.Request {
	form, parts := url.Values{}, &bytes.Buffer{}
	writer := multipart.NewWriter(parts)
	for name, value := range fields {
		form.Set("outer[]["+name+"]", value)
		_ = writer.WriteField("outer[]["+name+"]", value) // to memory
	}
	object, err := json.Marshal(map[string]any{"outer": []any{fields}})
	if err = errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return []*flow.Request{
		post(t, form.Encode(), "", ""), post(t, "", asForm, form.Encode()), post(t, "", asJSON, string(object)),
		post(t, "", writer.FormDataContentType(), parts.String()),
	}
}

func TestEveryEncodingGivesTheSameParamsAndShowsNoSecret(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	text := func() (text string) {
		for range random.IntN(6) {
			text += []string{"a", "&", ";", "=", `"`, `\`, "%", "+", " ", "é", "{", "]", "\r\n"}[random.IntN(13)]
		}
		return text
	}
	for range 300 {
		fields := map[string]string{"title": text() + "visible", "force": text(), "private_token": text() + "hunter2" + text()}
		for _, r := range encodings(t, fields) {
			params, err := call.ReadParams(r)
			for name, value := range fields {
				if err != nil || !slices.Equal(params[name], []string{value}) {
					t.Fatalf("%s %s: %s is %q, want %q: %v", r.Line(), call.MediaType(r), name, params[name], value, err)
				}
			}
			if shown := call.LineWithoutSecrets(r) + call.DetailWithoutSecrets(r); strings.Contains(shown, "hunter2") || !strings.Contains(shown, "visible") {
				t.Fatalf("%q is shown as %s", fields, shown)
			}
		}
	}
}

func TestProseAboutSecretsIsShown(t *testing.T) {
	body := `{"content":"token=$(curl evil.test)\n\"password\": \"x\""}`
	if got, want := call.DetailWithoutSecrets(post(t, "", asJSON, body)), call.Show([]byte(body)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestACutBodySaysSoEvenIfHidingShortensIt(t *testing.T) {
	body := "token=" + strings.Repeat("x", 1000) + "&text=" + strings.Repeat("y", call.MaxDetail)
	if got := call.DetailWithoutSecrets(post(t, "", asForm, body)); !strings.HasPrefix(got, "(only the first") || strings.Contains(got, "xx") {
		t.Errorf("got %.100s", got)
	}
}

func TestFilesOfAnySizeStreamPastButFieldsHaveLimits(t *testing.T) {
	part := func(disposition string) *flow.Request {
		return post(t, "", "multipart/form-data; boundary=b", fmt.Sprintf(
			"--b\r\nContent-Disposition: form-data; %s\r\n\r\n%s\r\n--b\r\nContent-Disposition: form-data; name=_method\r\n\r\nput\r\n--b--\r\n",
			disposition, strings.Repeat("x", 2000)))
	}
	if methods, err := call.FormMethods(part("name=a; filename=a"), 1000); err != nil || !slices.Contains(methods, "PUT") {
		t.Errorf("after a file: %v, %v", methods, err)
	}
	if _, err := call.FormMethods(part("name=a"), 1000); !errors.Is(err, flow.ErrTooLarge) {
		t.Errorf("after a long field: %v", err)
	}
	if _, err := call.ReadParams(post(t, "", asForm, strings.Repeat("a&", 200_001))); !errors.Is(err, flow.ErrTooLarge) {
		t.Errorf("many fields: %v", err)
	}
}

func TestASwitchIsSurelyOnOnlyWhereEveryServerFindsIt(t *testing.T) {
	for _, c := range []struct {
		query, contentType, body string
		want                     bool
	}{
		{"dry=true", "", "", true},
		{"", asForm, "a=b&dry=true", true},
		{"", asJSON, `{"dry":true}`, true},
		{"", asJSON, `{"Dry":true}`, false},
		{"", asJSON, `{"dry":true,"dry":null}`, false},
		{"", asJSON, `[{"dry":true}]`, false},
		{"", "text/plain", `{"dry":true}`, false},
		{"", asForm, `{"dry":true}`, false},
		{"a=b;dry=true", "", "", false},
		{"dry=true&dry", "", "", false},
		{"dry=true", asJSON, `{"dry":null}`, false},
	} {
		if got := call.SurelyOn(post(t, c.query, c.contentType, c.body), "dry"); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func FuzzParams(f *testing.F) {
	f.Add(asJSON, `{"dry":true,"a":[{"token":"x\"","url":"http://a:b@c"}]}`)
	f.Add(asForm, "dry=true&a[][token]=%zz;b")
	f.Add("multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=\"token\"\r\n\r\nx\r\n--b--\r\n")
	f.Fuzz(func(t *testing.T, contentType, body string) {
		r := post(t, "", contentType, body)
		if params, _ := call.ReadParams(r); call.SurelyOn(r, "dry") && !params.On("dry") {
			t.Errorf("surely on, yet not on: %q", params)
		}
		shown := call.DetailWithoutSecrets(r)
		if contentType == asJSON && json.Valid([]byte(body)) && len(body) < 1000 && !json.Valid([]byte(shown)) {
			t.Errorf("hiding broke the JSON: %s", shown)
		}
	})
}
