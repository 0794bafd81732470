package aws

import (
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/tidwall/gjson"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
)

func (w *world) answered(r *flow.Request, answer string) string {
	w.Helper()
	w.answer = func(reply http.ResponseWriter, _ *http.Request) { fmt.Fprint(reply, answer) }
	_, text, err := w.send(r)
	w.must(err)
	w.answer = func(http.ResponseWriter, *http.Request) {}
	return text
}

// keysIn reads a reply as a client would.
func (w *world) keysIn(text string) sdk.Credentials {
	var keys struct {
		ID                            string `json:"accessKeyId" xml:"AccessKeyId"`
		SecretAccessKey, SessionToken string
	}
	if at := strings.Index(text, "<Credentials>"); at >= 0 {
		w.must(xml.Unmarshal([]byte(text[at:]), &keys))
	} else {
		w.must(json.Unmarshal([]byte(gjson.Get(text, "*redentials").Raw), &keys))
	}
	return sdk.Credentials{AccessKeyID: keys.ID, SecretAccessKey: keys.SecretAccessKey, SessionToken: keys.SessionToken}
}

func asJSON(keys sdk.Credentials) string {
	text := fmt.Sprintf(`{"roleCredentials": {"accessKeyId": %q, "secretAccessKey": %q, "sessionToken": %q}}`, keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken)
	return strings.NewReplacer("=", `\u003d`, "/", `\/`).Replace(text)
}

func TestMintedKeysArriveAsDecoysThatWork(t *testing.T) {
	w, decoy, _ := loggedIn(t)
	for n, c := range []struct{ service, address, body, prefix string }{
		{"sts", stsURL, "Action=AssumeRole", "ASIA"},
		{"sts", stsURL + "?Action=GetSessionToken", "", "ASIA"},
		{"iam", "https://iam.amazonaws.com/", "Action=CreateAccessKey", "AKIA"},
		{"s3express", "https://b--euw1-az1--x-s3.s3express-euw1-az1.eu-west-1.amazonaws.com/?session", "", "ASIA"},
		{"eks-auth", "https://eks-auth.eu-west-1.api.aws/clusters/c/assume-role-for-pod-identity", "{}", "ASIA"},
	} {
		keys := madeUp(c.prefix, fmt.Sprint("minted", n))
		answer := inXML("Any", keys)
		if c.body == "{}" {
			answer = asJSON(keys)
		}
		text := w.answered(w.signed(decoy, c.service, c.address, c.body), answer)
		got := w.keysIn(text)
		w.hides(text+fmt.Sprint(got), keys)
		if got.AccessKeyID[:4] != c.prefix || len(got.SessionToken) != len(keys.SessionToken) || w.vault.Inspect(w.signed(got, "sts", stsURL, "")).Foreign != "" {
			t.Errorf("%s gave %v", c.service, got)
		}
		w.works(got, keys)
		if again := w.keysIn(w.answered(w.signed(decoy, c.service, c.address, c.body), answer)); again != got {
			t.Errorf("%s gave %v, and then %v", c.service, got, again)
		}
	}
}

func TestKeysGivenForAStrangersTokenStayForeign(t *testing.T) {
	w, _, _ := loggedIn(t)
	keys := madeUp("ASIA", "sso")
	r := flowtest.Request(t, "GET", "https://portal.sso.eu-west-1.amazonaws.com/federation/credentials", nil, "X-Amz-Sso_bearer_token", "anybody's")
	got := w.keysIn(w.answered(r, asJSON(keys)))
	w.hides(fmt.Sprint(got), keys)
	w.works(got, keys)
	child := w.keysIn(w.answered(w.signed(got, "sts", stsURL, "Action=AssumeRole"), inXML("AssumeRole", madeUp("ASIA", "child"))))
	for _, decoy := range []sdk.Credentials{got, child} {
		if w.vault.Inspect(w.signed(decoy, "sts", stsURL, "")).Foreign == "" {
			t.Errorf("%s passes for the user's", decoy.AccessKeyID)
		}
	}
}

func TestADirectoryBucketsSessionKeepsItsOwnHeader(t *testing.T) {
	w, decoy, _ := loggedIn(t)
	const bucket = "https://b--euw1-az1--x-s3.s3express-euw1-az1.eu-west-1.amazonaws.com/"
	keys := madeUp("ASIA", "express")
	session := w.keysIn(w.answered(w.signed(decoy, "s3express", bucket+"?session", ""), inXML("CreateSession", keys)))
	r := w.signed(sdk.Credentials{AccessKeyID: session.AccessKeyID, SecretAccessKey: session.SecretAccessKey}, "s3express", bucket+"key", "")
	r.Header.Set("X-Amz-S3session-Token", session.SessionToken)
	w.answered(r, "")
	if sent := w.last(); sent.Header.Get("X-Amz-S3session-Token") != keys.SessionToken ||
		!w.signedWith(sent, sdk.Credentials{AccessKeyID: keys.AccessKeyID, SecretAccessKey: keys.SecretAccessKey}) || sent.Header["X-Amz-Security-Token"] != nil {
		t.Errorf("sent %v", sent.Header)
	}
}

func TestKeysInAUsersOwnDataAreLeftAlone(t *testing.T) {
	w, decoy, _ := loggedIn(t)
	document := asJSON(madeUp("AKIA", "stored"))
	for service, address := range map[string]string{"s3": "https://shop.s3.amazonaws.com/keys.json", "lambda": "https://lambda.eu-west-1.amazonaws.com/2015-03-31/functions/f"} {
		if got := w.answered(w.signed(decoy, service, address, ""), document); got != document {
			t.Errorf("%s gave %s", service, got)
		}
	}
}

func TestIAMIsAskedAboutAKeyByItsDecoy(t *testing.T) {
	w, decoy, keys := loggedIn(t)
	form := "Action=GetAccessKeyLastUsed&AccessKeyId=" + decoy.AccessKeyID + "&Note=" + decoy.AccessKeyID
	r := w.signed(decoy, "iam", "https://iam.amazonaws.com/", form)
	w.vault.Inspect(r)
	if _, err := w.vault.Tripwire(r.Target).Write([]byte(form)); err != nil {
		t.Error(err)
	}
	w.answered(r, "")
	sent := w.last()
	signed := w.signedWith(sent, keys)
	if sent.Header.Set("Content-Type", "application/x-www-form-urlencoded"); !signed || sent.FormValue("AccessKeyId") != keys.AccessKeyID || sent.FormValue("Note") != decoy.AccessKeyID {
		t.Errorf("sent %v", sent.Form)
	}
}

func TestARegistryTokenArrivesAsADecoyForTheRegionsRegistries(t *testing.T) {
	w, decoy, _ := loggedIn(t)
	token := base64.StdEncoding.EncodeToString([]byte("AWS:made-up-registry-password-0123456789"))
	for range 2 { // AWS may give the same one again
		text := w.answered(w.signed(decoy, "ecr", "https://api.ecr.eu-west-1.amazonaws.com/", "{}"),
			`{"authorizationData": [{"authorizationToken": "`+token+`", "proxyEndpoint": "https://123456789012.dkr.ecr.eu-west-1.amazonaws.com"}]}`)
		for host, want := range map[string]bool{"210987654321.dkr.ecr.eu-west-1.amazonaws.com": true, "a.eu-west-1.elb.amazonaws.com": false} {
			r := flowtest.Request(t, "GET", "https://"+host+"/v2/", nil, "Authorization", "Basic "+gjson.Get(text, "authorizationData.0.authorizationToken").Str)
			_, err := w.vault.Swap(t.Context(), r.Target, r.Header, r.URL)
			if err != nil || r.Header.Get("Authorization") == "Basic "+token != want {
				t.Errorf("%s got %q, %v", host, r.Header.Get("Authorization"), err)
			}
		}
	}
}
