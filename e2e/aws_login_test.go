//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var mintedByMoto = regexp.MustCompile(`<(?:SecretAccessKey|SessionToken)>([^<]+)`)

// noteSecrets has the test search for every key that moto hands out.
func (a *account) noteSecrets(reply *http.Response) error {
	content, err := io.ReadAll(reply.Body)
	reply.Body = io.NopCloser(bytes.NewReader(content))
	for _, match := range mintedByMoto.FindAllSubmatch(content, -1) {
		a.secret(string(match[1]))
	}
	return err
}

// newCheckedAccount has profiles in place of variables, and a moto that refuses what is not rightly signed.
func newCheckedAccount(t *testing.T) *account {
	a := newAccount(t)
	const everything = `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}]}`
	const anyone = `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "arn:aws:iam::123456789012:user/me"}}]}`
	a.host(fmt.Sprintf(`iam() { action=$1; shift; curl -fsS %s -H 'Authorization: AWS4-HMAC-SHA256 Credential=a/20260101/us-east-1/iam/aws4_request' -d Action=$action "$@"; }
iam CreateUser -d UserName=me
iam PutUserPolicy -d UserName=me -d PolicyName=all --data-urlencode 'PolicyDocument=%s'
iam CreateRole -d RoleName=admin --data-urlencode 'AssumeRolePolicyDocument=%s'
iam PutRolePolicy -d RoleName=admin -d PolicyName=all --data-urlencode 'PolicyDocument=%[2]s'
iam CreateAccessKey -d UserName=me >~/key.xml
curl -fsS %[1]s/moto-api/reset-auth -H 'Content-Type: text/plain' -d 0`, a.moto, everything, anyone))
	a.checks.Store(true)

	element := func(name string) string {
		return a.secret(regexp.MustCompile("<" + name + ">([^<]+)").FindStringSubmatch(a.read("~/key.xml"))[1])
	}
	id, secret := element("AccessKeyId"), element("SecretAccessKey")
	a.env = slices.DeleteFunc(a.env, func(variable string) bool { return strings.HasSuffix(variable, "=made-up") })
	a.write("~/.aws/credentials", fmt.Sprintf("[default]\naws_access_key_id = %s\naws_secret_access_key = %s\n[revoked]\naws_access_key_id = %[1]s\naws_secret_access_key = wrong\n", id, secret))
	a.write("~/key.json", fmt.Sprintf(`{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": %q}`, id, secret))
	a.write("~/.aws/config", `[profile tool]
credential_process = cat ~/key.json
[profile admin]
role_arn = arn:aws:iam::123456789012:role/admin
source_profile = default
[profile sso]
sso_start_url = https://corp.example/start
sso_region = us-east-1
sso_account_id = 123456789012
sso_role_name = Reader
`)
	a.settings("[guardrails]\naws = \"off\"\n" + a.network)
	return a
}

func TestAWSProfilesWorkAgainstAServerThatChecksSignatures(t *testing.T) {
	t.Parallel()
	a := newCheckedAccount(t)
	a.inside(`aws s3 mb s3://shop --profile admin
head -c 9000000 /dev/urandom >big
aws s3 cp --no-progress big s3://shop/big --profile tool
aws s3 cp --no-progress s3://shop/big copy
cmp big copy
aws iam list-access-keys --user-name me
set +e
aws iam list-users --profile revoked
aws iam list-users --profile sso
AWS_ACCESS_KEY_ID=$(sed -n '/default/{n;s/.*= //p}' ~/.aws/credentials) AWS_SECRET_ACCESS_KEY=guess aws iam list-users
AWS_ACCESS_KEY_ID=stranger AWS_SECRET_ACCESS_KEY=stranger aws s3 cp README.md s3://shop/leak
exit 0`).expect(0, "make_bucket: shop", `"AccessKeyId": "AKIA`, "(SignatureDoesNotMatch)", "credential aws sso", "aws sso login --profile sso",
		"Drawbar did not sign this request: its signature does not match", "only the user's own credential is allowed")

	a.settings("[credentials]\nexcept = [\"aws admin\"]\n")
	contains(t, a.host("drawbar doctor || true"), "decoy for aws tool", "aws admin, from")
	lacks(t, a.inside("cat ~/.aws/config ~/.aws/credentials").expect(0, "[tool]"), "admin")
}

func TestAWSKeysMintedInsideAreDecoysThatWork(t *testing.T) {
	t.Parallel()
	a := newCheckedAccount(t)
	a.inside(`set -- $(aws sts assume-role --role-arn arn:aws:iam::123456789012:role/admin --role-session-name inside \
  --query 'Credentials.[AccessKeyId,SecretAccessKey,SessionToken]' --output text)
echo "$@"
AWS_ACCESS_KEY_ID=$1 AWS_SECRET_ACCESS_KEY=$2 AWS_SESSION_TOKEN=$3 aws sts get-caller-identity
set -- $(aws iam create-access-key --user-name me --query 'AccessKey.[AccessKeyId,SecretAccessKey]' --output text)
echo "$@"
AWS_ACCESS_KEY_ID=$1 AWS_SECRET_ACCESS_KEY=$2 aws iam delete-access-key --user-name me --access-key-id $1`).expect(0, "assumed-role/admin/inside")
}
