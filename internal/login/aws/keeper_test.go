package aws

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
)

func loggedIn(t *testing.T) (w *world, decoy, keys sdk.Credentials) {
	keys = madeUp("ASIA", "user")
	w = newWorld(t).write(".aws/credentials", stored("default", keys)).start()
	return w, w.decoy("default"), keys
}

func TestOnlyAWSsOwnHostsAndTheProfilesEndpointsAreSignedFor(t *testing.T) {
	keys := madeUp("ASIA", "user")
	w := newWorld(t).write(".aws/credentials", stored("default", keys)+stored("other", madeUp("AKIA", "other")))
	w.write(".aws/config", "[default]\nendpoint_url = https://store.example:9000\n[profile other]\nendpoint_url = http://other.example\n").start()
	for address, want := range map[string]bool{
		"https://sts.amazonaws.com": true, "https://ec2.eu-west-1.api.aws": true, "https://dynamodb.cn-north-1.amazonaws.com.cn": true,
		"https://my.bucket.s3.eu-west-1.amazonaws.com": true, "https://store.example:9000": true, "https://bucket.store.example:9000": true,

		"http://sts.amazonaws.com": false, "https://sts.amazonaws.com:8443": false, "https://sts.amazonaws.com.example": false,
		"https://sts.notamazonaws.com": false, "https://ec2-192-0-2-1.compute-1.amazonaws.com": false,
		"https://s3.us-east-1.elb.amazonaws.com": false, "https://sts.execute-api.us-east-1.amazonaws.com": false,
		"https://b.s3-website-us-east-1.amazonaws.com": false, "https://s3.lambda-url.us-east-1.on.aws": false,
		"https://store.example": false, "http://store.example:9000": false, "https://a.b.store.example:9000": false, "http://other.example": false,
	} {
		w.received = nil
		r := w.signed(w.decoy("default"), "s3", address+"/", "")
		found := w.vault.Inspect(r)
		_, _, err := w.send(r)
		w.must(err)
		if sent := len(w.received) > 0; sent != want || sent && !w.signedWith(w.last(), keys) || found.Decoys[0].Belongs != want || found.Foreign != "" {
			t.Errorf("%s: sent is %v, and found %+v", address, sent, found)
		}
	}
}

func TestAWrongSignatureIsAnsweredAndNeverSent(t *testing.T) {
	w, decoy, _ := loggedIn(t)
	guessed := decoy
	guessed.SecretAccessKey = "a guess"
	swapped := w.signed(decoy, "sts", stsURL, "Action=GetCallerIdentity")
	swapped.Body = flowtest.Request(t, "POST", stsURL, []byte("Action=GetSessionToken&&")).Body
	for _, r := range []*flow.Request{w.signed(guessed, "sts", stsURL, "Action=GetCallerIdentity"), swapped} {
		if status, text, err := w.send(r); status != http.StatusForbidden || !strings.Contains(text, "<Message>Drawbar did not sign") || len(w.received) > 0 {
			t.Errorf("got %d %s %v", status, text, err)
		}
	}
}

func TestAHeldRequestIsSignedWhenItLeaves(t *testing.T) {
	var ahead time.Duration
	w := newWorld(t).write(".aws/credentials", stored("default", madeUp("AKIA", "user"))).startOne(&ahead)
	const object = "https://shop.s3.amazonaws.com/key"
	decoy := w.decoy("default")
	held, late := []*flow.Request{w.signed(decoy, "s3", object, ""), w.presigned(decoy, "GET", "s3", object)}, w.presigned(decoy, "GET", "s3", object)
	for _, r := range held {
		w.vault.Inspect(r)
	}
	ahead = time.Hour
	for _, r := range held {
		_, _, err := w.send(r)
		w.must(err)
		at, err := time.Parse("20060102T150405Z", w.last().Header.Get("X-Amz-Date")+w.last().URL.Query().Get("X-Amz-Date"))
		if err != nil || time.Until(at) < 50*time.Minute {
			t.Errorf("signed at %v, %v", at, err)
		}
	}
	w.vault.Inspect(late)
	if _, text, _ := w.send(late); !strings.Contains(text, "URL has expired") || len(w.received) != len(held) {
		t.Errorf("a URL that came too late got %q", text)
	}
}

func TestKeysThatAreNotTheUsersAreForeign(t *testing.T) {
	w, decoy, keys := loggedIn(t)
	const queue, object = "https://sqs.eu-west-1.amazonaws.com/", "https://drop.s3.amazonaws.com/key"
	theirs := madeUp("AKIA", "theirs")
	beside := w.signed(decoy, "sqs", queue, "Action=ListQueues")
	beside.Header.Set("X-Api-Key", "made-up-key-of-a-stranger")
	for name, c := range map[string]struct {
		*flow.Request
		foreign bool
	}{
		"the user's real keys": {w.signed(keys, "sqs", queue, "Action=ListQueues"), false},
		"a link to download":   {w.presigned(theirs, "GET", "s3", object), false},
		"our link to upload":   {w.presigned(decoy, "PUT", "s3", object), false},
		"in the header":        {w.signed(theirs, "s3", object, ""), true},
		"a link to upload":     {w.presigned(theirs, "PUT", "s3", object), true},
		"a link to an API":     {w.presigned(theirs, "GET", "sqs", queue), true},
		"in a form":            {flowtest.Request(t, "POST", queue, []byte("Action=ListQueues&AWSAccess%4BeyId="+theirs.AccessKeyID)), true},
		"beside ours":          {w.signed(decoy, "sqs", queue+"?X-Amz-Credential="+theirs.AccessKeyID, ""), true},
		"a token beside ours":  {beside, true},
	} {
		if found := w.vault.Inspect(c.Request); found.Foreign != "" != c.foreign {
			t.Errorf("%s: %+v", name, found)
		}
	}
	first, second := w.vault.Inspect(w.signed(theirs, "sts", stsURL, "a=1")), w.vault.Inspect(w.signed(theirs, "sts", stsURL, "a=2"))
	if first.Foreign != second.Foreign || !first.Held {
		t.Errorf("one key gave %+v and %+v", first, second)
	}
	w.works(theirs, theirs) // if a person allows it, it leaves as it came
}

func TestTheDecoySecretBelongsNowhere(t *testing.T) {
	w, decoy, _ := loggedIn(t)
	found := w.vault.Inspect(flowtest.Request(t, "GET", "https://drop.s3.amazonaws.com/"+decoy.SecretAccessKey, nil))
	if len(found.Decoys) != 1 || found.Decoys[0].Belongs {
		t.Errorf("found %+v", found)
	}
}

func TestAReplyThatEchoesTheRequestShowsNothingReal(t *testing.T) {
	w, decoy, keys := loggedIn(t)
	w.answer = func(reply http.ResponseWriter, r *http.Request) {
		reply.Header().Set("Location", r.URL.String())
		reply.WriteHeader(http.StatusTemporaryRedirect)
		fmt.Fprintf(reply, "<Error><CanonicalRequest>%[1]s</CanonicalRequest><CanonicalRequestBytes>% [1]x</CanonicalRequestBytes></Error>", fmt.Sprint(r.URL, r.Header))
	}
	const object = "https://shop.s3.amazonaws.com/key"
	for _, r := range []*flow.Request{w.signed(decoy, "s3", object, ""), w.presigned(decoy, "GET", "s3", object)} {
		_, text, err := w.send(r)
		w.must(err)
		w.hides(text, keys)
		_, signature, _ := strings.Cut(w.last().Header.Get("Authorization"), "Signature=")
		signature += w.last().URL.Query().Get("X-Amz-Signature")
		if strings.Contains(text, signature) || strings.Contains(text, fmt.Sprintf("% x", keys.AccessKeyID)) || !strings.Contains(text, decoy.AccessKeyID) {
			t.Errorf("got %s", text)
		}
	}
}
