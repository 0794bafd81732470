package aws

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"

	"drawbar/internal/vault"
)

func inXML(operation string, keys sdk.Credentials) string {
	return fmt.Sprintf("<%[1]sResponse><%[1]sResult><Credentials><SessionToken>%s</SessionToken><AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>"+
		"<Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>",
		operation, keys.SessionToken, keys.AccessKeyID, keys.SecretAccessKey, time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
}

func inJSON(keys sdk.Credentials, life time.Duration) string {
	return fmt.Sprintf(`{"Version": 1, "Code": "Success", "AccessKeyId": %q, "SecretAccessKey": %q, "SessionToken": %[3]q, "Token": %[3]q, "Expiration": %q}`,
		keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken, time.Now().Add(life).UTC().Format(time.RFC3339))
}

func (w *world) logInToSSO(life time.Duration) *world {
	return w.write(fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte("corp"))),
		fmt.Sprintf(`{"accessToken": "made-up-sso-token", "expiresAt": %q}`, time.Now().Add(life).UTC().Format(time.RFC3339)))
}

func TestSSOAndRolesResolveOnFirstUseThroughDrawbarsTransport(t *testing.T) {
	base, sso, role := madeUp("AKIA", "base"), madeUp("ASIA", "sso"), madeUp("ASIA", "role")
	w := newWorld(t).logInToSSO(time.Hour).write(".aws/credentials", stored("base", base)).write("keys.json", inJSON(base, time.Hour))
	w.write(".aws/config", userConfig+`[profile tool]
credential_process = cat ~/keys.json
[profile on-keys]
role_arn = arn:aws:iam::123456789012:role/admin
source_profile = base
[profile on-sso]
role_arn = arn:aws:iam::123456789012:role/admin
source_profile = sso
[profile on-tool]
role_arn = arn:aws:iam::123456789012:role/admin
source_profile = tool
`).start()
	var assumedBy string
	w.answer = func(reply http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Amz-Sso_bearer_token") == "made-up-sso-token" {
			fmt.Fprintf(reply, `{"roleCredentials": {"accessKeyId": %q, "secretAccessKey": %q, "sessionToken": %q, "expiration": %d}}`,
				sso.AccessKeyID, sso.SecretAccessKey, sso.SessionToken, time.Now().Add(time.Hour).UnixMilli())
		} else if r.FormValue("Action") == "AssumeRole" {
			assumedBy = r.Header.Get("Authorization")
			fmt.Fprint(reply, inXML("AssumeRole", role))
		}
	}
	w.works(w.decoy("sso"), sso)
	w.works(w.decoy("tool"), base)
	for profile, source := range map[string]sdk.Credentials{"on-keys": base, "on-sso": sso, "on-tool": base} {
		if w.works(w.decoy(profile), role); !strings.Contains(assumedBy, source.AccessKeyID) {
			t.Errorf("%s was assumed by %q", profile, assumedBy)
		}
	}
}

func TestAMachinesRoleIsUsedOnlyIfTheVariablesAskForIt(t *testing.T) {
	keys := madeUp("ASIA", "machine")
	metadata := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if reply.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60"); strings.HasSuffix(r.URL.Path, "/role") {
			fmt.Fprint(reply, inJSON(keys, time.Hour))
		} else {
			fmt.Fprint(reply, "role")
		}
	}))
	defer metadata.Close()
	faked := "AWS_EC2_METADATA_SERVICE_ENDPOINT=" + metadata.URL
	for _, variable := range []string{"AWS_CONTAINER_CREDENTIALS_FULL_URI=" + metadata.URL + "/role", "AWS_EC2_METADATA_DISABLED=false"} {
		w := newWorld(t, faked, variable).start()
		w.works(w.decoy("default"), keys)
	}

	w := newWorld(t, faked, "AWS_EC2_METADATA_DISABLED=").write(".aws/credentials", stored("default", keys)).start()
	if _, err := w.write(".aws/credentials", "[default]\n").call(w.decoy("default")); err == nil || !strings.Contains(err.Error(), "no complete way") {
		t.Errorf("after a log-out: %v", err)
	}
}

func TestKeysAreFetchedOnceAndAgainBeforeTheyExpire(t *testing.T) {
	var ahead time.Duration
	first, second := madeUp("ASIA", "first"), madeUp("ASIA", "second")
	w := newWorld(t).write(".aws/config", "[default]\ncredential_process = sh ~/tool\n").write("tool", "echo run >>~/runs; cat ~/keys.json")
	decoy := w.write("keys.json", inJSON(first, time.Hour)).startOne(&ahead).decoy("default")
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() { _, _ = w.call(decoy) })
	}
	calls.Wait()
	w.write("keys.json", "broken").works(decoy, first)
	if runs, _ := os.ReadFile(filepath.Join(w.host.Home, "runs")); string(runs) != "run\n" {
		t.Errorf("the tool's runs: %q", runs)
	}
	ahead = 56 * time.Minute
	w.works(decoy, first) // they outlast a renewal that fails
	ahead = 57 * time.Minute
	w.write("keys.json", inJSON(second, 2*time.Hour)).works(decoy, second)
}

func TestKeysThatAToolRewritesAreTakenUpDuringTheRun(t *testing.T) {
	first, second := madeUp("ASIA", "first"), madeUp("ASIA", "second")
	w := newWorld(t).write(".aws/credentials", stored("default", first)).start()
	w.works(w.decoy("default"), first)
	w.write(".aws/credentials", stored("default", second))
	w.must(os.Chtimes(filepath.Join(w.host.Home, ".aws/credentials"), time.Time{}, time.Now().Add(time.Minute)))
	w.works(w.decoy("default"), second)
}

func TestKeysThatAWSCallsExpiredAreRenewedOrNamed(t *testing.T) {
	first, second := madeUp("ASIA", "first"), madeUp("ASIA", "second")
	w := newWorld(t).write(".aws/config", "[default]\ncredential_process = cat ~/keys.json\n").write("keys.json", inJSON(first, time.Hour))
	w.write(".aws/credentials", stored("pasted", first)).start().works(w.decoy("default"), first)
	w.answer = func(reply http.ResponseWriter, r *http.Request) {
		if w.signedWith(r, first) {
			http.Error(reply, "<Error><Code>ExpiredToken</Code></Error>", http.StatusForbidden)
		}
	}
	w.write("keys.json", inJSON(second, time.Hour)).works(w.decoy("default"), second)
	_, err := w.call(w.decoy("pasted"))
	if failure, ok := errors.AsType[*vault.LoginError](err); !ok || failure.Name != "aws pasted" || !strings.Contains(failure.Login, "--profile pasted") {
		t.Errorf("got %v", err)
	}
}

func TestALogInThatFailsNamesItsProfileAndTheWayBack(t *testing.T) {
	keys := madeUp("AKIA", "a")
	w := newWorld(t).logInToSSO(-time.Hour).write(".aws/credentials", stored("default", keys)).write("shop/tool", "touch ~/planted")
	w.write("old.json", inJSON(keys, -time.Hour)).write(".aws/config", userConfig+`[profile on-sso]
role_arn = arn:aws:iam::123456789012:role/admin
source_profile = sso
[profile mfa]
role_arn = arn:aws:iam::123456789012:role/admin
source_profile = default
mfa_serial = arn:aws:iam::123456789012:mfa/me
[profile ring]
role_arn = arn:aws:iam::123456789012:role/admin
source_profile = ring
[profile old]
credential_process = cat ~/old.json
[profile chatty]
credential_process = echo Welcome; cat ~/old.json
[profile in-project]
credential_process = sh ~/shop/tool
[profile relative]
credential_process = sh tool
`).start()
	t.Chdir(w.host.Project)
	for profile, want := range map[string]string{
		"sso": "aws sso login --profile sso", "on-sso": "aws sso login --profile sso", "mfa": "MFA code; run `eval $(aws configure export-credentials",
		"ring": "to see what it lacks", "old": "expired", "chatty": "did not print keys", "in-project": "the agent could change", "relative": "failed",
	} {
		_, err := w.call(w.decoy(profile))
		failure, ok := errors.AsType[*vault.LoginError](err)
		if !ok || failure.Name != "aws "+profile || !strings.Contains(fmt.Sprint(failure.Err, "; ", failure.Login), want) {
			t.Fatalf("%s: got %#v, want %q", profile, err, want)
		}
		w.hides(err.Error(), keys)
	}
	if _, err := os.Stat(filepath.Join(w.host.Home, "planted")); err == nil {
		t.Error("a program in the project ran on the host")
	}
	w.works(w.decoy("default"), keys)
}
