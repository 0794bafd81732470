package aws

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	awsservice "drawbar/internal/service/aws"
)

// maxMinted is a week of a directory bucket's five-minute sessions, twice over.
const maxMinted = 4096

// mintingAPIs have a reply with a secret key in their model. Every reply of theirs is searched, so
// how a call is spelled does not matter. The others hold users' data, which is left as it is.
var mintingAPIs = strings.Fields(`sts sso signin iam ecr cognito-identity eks-auth lakeformation ssm codepipeline
	datazone deadline finspace-data gamelift lightsail cloudwatchomni`)

const memberNames = `(AccessKeyId|SecretAccessKey|SecretKey|SessionToken)`

var keyMember = lazy.Regexp(`(?i)<` + memberNames + `>([^<]+)|"` + memberNames + `"\s*:\s*"((?:[^"\\]|\\.)+)"`)

func mints(r *flow.Request, apis []string, parent *identity) bool {
	// S3 has CreateSession, and S3 Control GetDataAccess. Any other reply of theirs may be an object.
	fromS3 := slices.Contains(apis, "s3") && parent.name != "" && r.Method == http.MethodGet &&
		(r.URL.Query().Has("session") || strings.Contains(r.URL.Path, "/accessgrantsinstance/dataaccess"))
	return fromS3 || slices.ContainsFunc(apis, func(api string) bool { return slices.Contains(mintingAPIs, api) })
}

// exchangeMinted puts decoys in place of the credentials that a reply hands out. They may go where
// parent's may, which has no name if the request was not signed.
func (k *keeper) exchangeMinted(reply *http.Response, r *flow.Request, parent *identity) (*http.Response, error) {
	apis, mediaType := awsservice.APIs(r), reply.Header.Get("Content-Type")
	if reply.StatusCode/100 != 2 || !mints(r, apis, parent) || strings.Contains(mediaType, "eventstream") {
		return reply, nil
	}
	content, err := readContent(reply)
	if len(content) == 0 {
		return reply, err
	}
	switch {
	case slices.Contains(apis, "ecr") && !parent.stranger:
		content, err = k.exchangeRegistryTokens(content)
	case strings.Contains(mediaType, "cbor") && bytes.Contains(content, []byte("ecretAccessKey")):
		err = errors.New("they are in CBOR")
	default:
		content, err = k.exchangeKeys(content, parent)
	}
	if err != nil {
		return nil, fmt.Errorf("it was sent, but the credentials in the reply could not be given decoys: %w", err)
	}
	setContent(reply, content)
	return reply, nil
}

// A member is a part of a set of keys, and its place in a reply.
type member struct {
	value      string
	start, end int
}

// keySets returns the members of XML or JSON by set, as id, secret and token. A set ends where one of them comes again.
func keySets(content []byte) (sets [][3]member) {
	for _, at := range keyMember().FindAllSubmatchIndex(content, -1) {
		inXML := at[2] >= 0
		if !inXML {
			at = at[4:]
		}
		m := member{start: at[4], end: at[5]}
		if raw := string(content[m.start:m.end]); inXML {
			m.value = strings.TrimSpace(html.UnescapeString(raw))
		} else if json.Unmarshal([]byte(`"`+raw+`"`), &m.value) != nil {
			m.value = raw
		}
		part := map[string]int{"secretaccesskey": 1, "secretkey": 1, "sessiontoken": 2}[strings.ToLower(string(content[at[2]:at[3]]))]
		if len(sets) == 0 || sets[len(sets)-1][part].end > 0 {
			sets = append(sets, [3]member{})
		}
		sets[len(sets)-1][part] = m
	}
	return sets
}

func (k *keeper) exchangeKeys(content []byte, parent *identity) ([]byte, error) {
	var edits []member
	for _, set := range keySets(content) {
		keys := section{keyID: set[0].value, keySecret: set[1].value, keyToken: set[2].value}
		if !keys.keys().HasKeys() {
			continue
		}
		i, err := k.mint(conceal(keys.keys()), parent)
		if err != nil {
			return nil, err
		}
		set[0].value, set[1].value, set[2].value = i.decoy.AccessKeyID, i.decoy.SecretAccessKey, i.decoy.SessionToken
		edits = append(edits, set[:]...)
	}
	slices.SortFunc(edits, func(a, b member) int { return cmp.Compare(a.start, b.start) })
	var edited []byte
	var copied int
	for _, edit := range edits {
		edited, copied = append(append(edited, content[copied:edit.start]...), edit.value...), edit.end
	}
	return append(edited, content[copied:]...), nil
}

// mint returns the identity for keys that AWS has just handed out.
func (k *keeper) mint(keys realKeys, parent *identity) (*identity, error) {
	k.minting.Lock()
	defer k.minting.Unlock()
	if known := k.lookUp(k.byDecoy, keys.id.Reveal()); known != nil {
		return known, nil // they were handed out before, and the vault has masked them
	}
	if k.minted++; k.minted > maxMinted {
		return nil, fmt.Errorf("one run may obtain %d sets of keys", maxMinted)
	}
	i := &identity{name: fmt.Sprintf("aws keys %d of this run", k.minted), endpoints: parent.endpoints, minted: keys, stranger: parent.stranger}
	k.enter(i, "aws minted "+keys.id.Reveal(), keys.reveal())
	k.hide(i, keys)
	return i, nil
}
