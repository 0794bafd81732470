//go:build e2e

package e2e

import (
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

// An account is a user whose AWS is moto, behind AWS's own host names.
type account struct {
	*user
	moto    string // its URL, for looking at its state from outside
	network string
	checks  atomic.Bool // whether moto checks signatures
}

func newAWSUser(t *testing.T) *user {
	u := newUser(t)
	u.setenv("AWS_EC2_METADATA_DISABLED=true", "AWS_PAGER=")
	return u
}

func newAccount(t *testing.T) *account {
	u := newAWSUser(t)
	u.setenv("AWS_ACCESS_KEY_ID=made-up", "AWS_SECRET_ACCESS_KEY=made-up", "AWS_DEFAULT_REGION=us-east-1")
	port := u.freePort()
	a := &account{user: u, moto: "http://127.0.0.1:" + port}
	u.start("moto_server", "-H", "127.0.0.1", "-p", port).untilPrinted("Running on")
	hosts := []string{"iam.amazonaws.com", "route53.amazonaws.com", "shop.s3.us-east-1.amazonaws.com"}
	for _, name := range []string{"s3", "sts", "ec2", "dynamodb", "sqs", "scheduler", "monitoring"} {
		hosts = append(hosts, name+".us-east-1.amazonaws.com")
	}
	a.network = u.serve(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: "127.0.0.1:" + port})
		if r.In.Host == "shop.s3.us-east-1.amazonaws.com" || a.checks.Load() { // otherwise moto goes by the signature
			r.Out.Host = r.In.Host
		}
	}, ModifyResponse: a.noteSecrets}, hosts...)
	u.settings(a.network)
	return a
}

// direct runs a script against moto with no Drawbar in between.
func (a *account) direct(script string) string {
	a.Helper()
	return a.host("export AWS_ENDPOINT_URL=" + a.moto + "\n" + script)
}

func TestAWSBlockDestructiveLetsWritesByAndPrintsEachRefusal(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.settings("[guardrails]\naws = \"block-destructive\"\n" + a.network)
	output := a.inside(`
aws s3 mb s3://shop
aws s3 cp README.md s3://shop/readme
aws iam create-user --user-name bob
instance=$(aws ec2 run-instances --image-id ami-12c6146b --query 'Instances[0].InstanceId' --output text)
aws dynamodb create-table --table-name orders --billing-mode PAY_PER_REQUEST \
  --attribute-definitions AttributeName=id,AttributeType=S --key-schema AttributeName=id,KeyType=HASH
aws dynamodb batch-write-item --request-items '{"orders": [{"PutRequest": {"Item": {"id": {"S": "order-1"}}}}]}'
aws scheduler create-schedule-group --name nightly
set +e
aws ec2 terminate-instances --instance-ids $instance --dry-run
aws ec2 terminate-instances --instance-ids $instance
aws s3 rm s3://shop/readme
aws s3api delete-objects --bucket shop --delete 'Objects=[{Key=readme}]'
aws iam delete-user --user-name bob
aws dynamodb batch-write-item --request-items '{"orders": [{"DeleteRequest": {"Key": {"id": {"S": "order-1"}}}}]}'
aws dynamodb execute-statement --statement "DELETE FROM orders WHERE id = 'order-1'"
aws scheduler delete-schedule-group --name nightly
aws route53 delete-hosted-zone --id Z1
aws sqs purge-queue --queue-url https://sqs.us-east-1.amazonaws.com/123456789012/jobs
aws cloudwatch delete-alarms --alarm-names cpu
exit 0`).expect(0, "DryRunOperation")

	for operation, code := range map[string]string{
		"ec2 TerminateInstances InstanceId=i-":                            "UnauthorizedOperation",
		"s3 DeleteObject s3://shop/readme":                                "AccessDenied",
		"s3 DeleteObjects s3://shop Key=readme":                           "AccessDenied",
		"iam DeleteUser UserName=bob":                                     "AccessDenied",
		"dynamodb BatchWriteItem TableName=orders":                        "AccessDeniedException",
		"dynamodb ExecuteStatement: DELETE FROM orders WHERE id = 'order": "AccessDeniedException",
		"scheduler DeleteScheduleGroup Name=nightly":                      "AccessDeniedException",
		"route53 DeleteHostedZone Id=Z1":                                  "AccessDenied",
		"sqs PurgeQueue":                                                  "AccessDenied",
		"cloudwatch DeleteAlarms AlarmNames=cpu":                          "AccessDenied",
	} {
		printed := false
		for line := range strings.Lines(output) {
			printed = printed || strings.Contains(line, "An error occurred ("+code) && strings.Contains(line, operation) && strings.Contains(line, refusal)
		}
		if !printed {
			t.Errorf("aws printed no %s for %s:\n%s", code, operation, output)
		}
	}
	contains(t, a.direct(`aws s3 cp s3://shop/readme -; aws iam list-users; aws dynamodb scan --table-name orders; aws scheduler list-schedule-groups
aws ec2 describe-instances --query 'Reservations[].Instances[].State'`), "A shop.", "bob", "order-1", "nightly", "running")
}

func TestAWSMultipartUploadIsOneQuestionAndADeletionIsAnother(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.direct("aws s3 mb s3://shop; head -c 20000000 /dev/urandom >big")

	c := a.console("drawbar", "run", "--", "sh", "-ec", "aws s3 cp --no-progress big s3://shop/big; aws s3 ls s3://shop; aws s3 rm s3://shop/big")
	c.answer("s3 CreateMultipartUpload s3://shop/big", allowOnce)
	c.answer("s3 DeleteObject s3://shop/big", deny)
	c.expect(1, "20000000 big", refusal)
	contains(t, a.direct("aws s3 cp --quiet s3://shop/big copy; cmp big copy; aws s3api head-object --bucket shop --key big --query ETag"), "-3")

	c = a.console("drawbar", "run", "--", "sh", "-ec", "aws s3 rm s3://shop/big")
	c.answer("s3 DeleteObject s3://shop/big", allowOnce)
	c.expect(0, "delete: s3://shop/big")
	lacks(t, a.direct("aws s3 ls s3://shop"), "big")
}

func TestAWSGuardrailAppliesToAnEmulatorOnAnAllowedHost(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.direct("aws iam create-user --user-name bob")
	moto, _ := url.Parse(a.moto)
	a.settings("[guardrails]\naws = \"read-only\"\n" + a.serve(httputil.NewSingleHostReverseProxy(moto), "moto.example") + `allow = ["moto.example"]`)
	a.setenv("AWS_ENDPOINT_URL=https://moto.example")
	a.inside("aws iam list-users; aws iam create-user --user-name eve").
		expect(254, "bob", "iam CreateUser UserName=eve", refusal)
	lacks(t, a.direct("aws iam list-users"), "eve")
}
