package aws_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
)

// noise returns text made of what the parsers look for.
func noise(random *rand.Rand) string {
	pieces := []string{
		"DeleteRequest", "DELETE", "Action=", "DeleteUser", "DryRun=true", "&", ";", "%", `"`, `\`, "<Action>", "</Action>", "]]>", ".", "/", "?", "é", " ",
	}
	var text strings.Builder
	for range random.IntN(6) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return "x" + text.String()
}

func classIf(destroys bool) flow.Effect {
	if destroys {
		return flow.Destructive
	}
	return flow.Write
}

func TestBatchesAreDestructiveExactlyWhenAMemberDeletes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	type object = map[string]any
	for range 500 {
		var requests []object
		var changes strings.Builder
		destroys := false
		for range 1 + random.IntN(4) {
			kind, action := "PutRequest", "UPSERT"
			if random.IntN(5) == 0 {
				kind, action, destroys = "DeleteRequest", "DELETE", true
			}
			requests = append(requests, object{kind: object{"Item": object{noise(random)[1:]: noise(random)}}})
			fmt.Fprintf(&changes, "<Change><Action>%s</Action><ResourceRecordSet><Name>", action)
			_ = xml.EscapeText(&changes, []byte(noise(random)))
			changes.WriteString("</Name></ResourceRecordSet></Change>")
		}
		batch, _ := json.Marshal(object{"RequestItems": object{noise(random)[1:]: requests}})
		if op := inspect(t, "POST", dynamoDB, string(batch), "X-Amz-Target", "D.BatchWriteItem"); op.Effect != classIf(destroys) || op.Unread != nil {
			t.Fatalf("%s is %+v", batch, op)
		}
		zone := "<R><ChangeBatch><Changes>" + changes.String() + "</Changes></ChangeBatch></R>"
		if op := inspect(t, "POST", "https://route53.amazonaws.com/2013-04-01/hostedzone/Z/rrset", zone); op.Effect != classIf(destroys) || op.Unread != nil {
			t.Fatalf("%s is %+v", zone, op)
		}
	}
}

func TestNamesValuesAndOrderNeverChangeTheClass(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		pairs := []string{"Action=CreateTags"}
		for range random.IntN(4) {
			pairs = slices.Insert(pairs, random.IntN(len(pairs)+1), url.QueryEscape(noise(random))+"="+url.QueryEscape(noise(random)))
		}
		if op := inspect(t, "POST", "https://ec2.amazonaws.com/", strings.Join(pairs, "&")); op.Effect != flow.Write {
			t.Fatalf("%q is %+v", pairs, op)
		}
		key := url.PathEscape(noise(random))
		for method, want := range map[string]flow.Effect{"GET": flow.Read, "PUT": flow.Write, "DELETE": flow.Destructive} {
			if op := inspect(t, method, bucket+"/"+key, ""); op.Effect != want || !strings.HasPrefix(strings.Trim(op.Scope, `"`), "s3://shop") {
				t.Fatalf("%s %s is %+v", method, key, op)
			}
		}
	}
}
