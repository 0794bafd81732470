package subscription

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	"drawbar/internal/discover/host"
)

// A document is a JSON object, with whatever fields we do not know.
type document = map[string]any

func text(doc document, key string) string {
	value, _ := doc[key].(string)
	return value
}

func object(doc document, key string) document {
	value, _ := doc[key].(document)
	return value
}

// instant reads a count of units since 1970. It is zero only if there is none.
func instant(doc document, key string, unit time.Duration) time.Time {
	number, _ := doc[key].(json.Number)
	count, err := number.Float64()
	if err != nil {
		return time.Time{}
	}
	const latest = 1e15
	return time.UnixMilli(int64(min(count*float64(unit/time.Millisecond), latest)))
}

// pick returns only the keys that are known to hold no secret.
func pick(doc document, keys ...string) document {
	picked := document{}
	for _, key := range keys {
		if value, ok := doc[key]; ok {
			picked[key] = value
		}
	}
	return picked
}

// update leaves the old value where the server has sent no new one.
func update(doc document, key, value string) {
	if value != "" {
		doc[key] = value
	}
}

// claimsOf reads a JSON web token without verifying it. It returns nil for anything else.
func claimsOf(token string) (claims document) {
	if parts := strings.Split(token, "."); len(parts) == 3 {
		if payload, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "=")); err == nil {
			_ = host.DecodeJSON(payload, &claims)
		}
	}
	return claims
}
