package catalog

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
)

func TestEveryLeadingVerbHasBeenClassed(t *testing.T) {
	for _, api := range All() {
		for _, op := range api.Operations() {
			if _, ok := classes().verbs[verb(op.Name)]; !ok {
				t.Errorf("%s %s starts with %q, which classes.txt lacks", api.Name, op.Name, verb(op.Name))
			}
		}
	}
}

func TestEveryOverrideAndRuleNamesAnOperation(t *testing.T) {
	for name, overrides := range classes().overrides {
		var ops []*Operation
		for _, api := range All() {
			if name == "*" || name == api.Name {
				ops = append(ops, api.Operations()...)
			}
		}
		for _, o := range overrides {
			if !slices.ContainsFunc(ops, func(op *Operation) bool { return o.matches(op.Name) }) {
				t.Errorf("%s has no %s", name, o.pattern)
			}
		}
	}
	for key := range classes().rules {
		if api := Named(key[0]); api == nil || api.Operation(key[1]) == nil {
			t.Errorf("%s has no %s", key[0], key[1])
		}
	}
}

// Only the first of them is judged.
func TestAPIsOnOneHostAgreeOnTheOperationsThatTheyShare(t *testing.T) {
	for _, apis := range index().byHost {
		for _, other := range apis[1:] {
			for _, op := range other.Operations() {
				if first := apis[0].Operation(op.Name); first != nil && (first.Effect != op.Effect || len(first.Rules) != len(op.Rules)) {
					t.Errorf("%s is %v in %s and %v in %s", op.Name, first.Effect, apis[0].Name, op.Effect, other.Name)
				}
			}
		}
	}
}

func TestNoReadIsSentWithDeleteOrPatch(t *testing.T) {
	for _, api := range All() {
		for _, op := range slices.Concat(api.content().routes["DELETE"], api.content().routes["PATCH"]) {
			if op.Effect == flow.Read {
				t.Errorf("%s %s is a read", api.Name, op.Name)
			}
		}
	}
}

func TestEveryRouteLeadsToItsOperation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, api := range All() {
		for method, ops := range api.content().routes {
			for _, op := range ops {
				var segments []string
				for i, segment := range op.Route.segments {
					if segment[0] == '{' {
						segment = "label"
					}
					if segments = append(segments, segment); i == op.Route.greedy {
						segments = append(segments, slices.Repeat([]string{"more"}, random.IntN(3))...)
					}
				}
				found := Routed([]*API{api}, method, segments, func(marker string) bool { return slices.Contains(op.Route.markers, marker) })
				if !slices.Contains(found, op) {
					t.Errorf("%s %s is not found at %s /%s", api.Name, op.Name, method, strings.Join(segments, "/"))
				}
			}
		}
	}
}

func TestTheNameIsNotTheEffect(t *testing.T) {
	for effect, names := range map[flow.Effect][]string{
		flow.Read: {"logs FilterLogEvents", "kms Decrypt", "dynamodb TransactGetItems", "ecr GetAuthorizationToken", "route53 TestDNSAnswer"},
		flow.Write: {
			"stepfunctions GetActivityTask", "license-manager CheckInLicense", "sts AssumeRole", "sqs ReceiveMessage", "elasticache TestFailover",
			"kms CancelKeyDeletion", "iam RemoveUserFromGroup", "elbv2 DeregisterTargets", "ec2 DeleteTags", "cloudformation UpdateTerminationProtection",
		},
		flow.Destructive: {
			"ecr BatchDeleteImage", "cognito-idp AdminDeleteUser", "kms ScheduleKeyDeletion", "organizations CloseAccount", "ec2 DeregisterImage",
			"ec2 RevokeSecurityGroupIngress", "transfer StartRemoteDelete",
		},
	} {
		for _, each := range names {
			api, name, _ := strings.Cut(each, " ")
			if got := Named(api).Operation(name).Effect; got != effect {
				t.Errorf("%s is %v, want %v", each, got, effect)
			}
		}
	}
}

func TestBadLineOfClassesIsNamed(t *testing.T) {
	for _, line := range []string{"reed s3 GetObject", "read s3", "when s3 PutObject"} {
		if _, err := parseClasses("# fine\n" + line); err == nil || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%q gives %v", line, err)
		}
	}
}

func FuzzGuess(f *testing.F) {
	f.Add("/v1/deleteThing ſ")
	f.Fuzz(func(t *testing.T, text string) {
		if Guess(text) == flow.Read || Guess(text+"/Delete") != flow.Destructive {
			t.Errorf("%q is %v", text, Guess(text))
		}
	})
}

// BenchmarkFirstCall is all that the table ever adds to a call: the index, the classes and the largest API.
func BenchmarkFirstCall(b *testing.B) {
	for b.Loop() {
		if _, err := parseClasses(classesText); err != nil || loadIndex().byName["ec2"].Operation("RunInstances") == nil {
			b.Fatal(err)
		}
	}
}
