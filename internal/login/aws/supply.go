package aws

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"drawbar/internal/login"
	"drawbar/internal/vault"
)

const (
	configInside      = ".aws/config"
	credentialsInside = ".aws/credentials" //nolint:gosec // a path
)

// The settings that reach the sandbox. The rest say how to log in, or name the host's files and programs.
var (
	harmlessKeys = strings.Fields(`region output endpoint_url services ignore_configured_endpoint_urls use_fips_endpoint
		use_dualstack_endpoint sts_regional_endpoints retry_mode max_attempts defaults_mode parameter_validation tcp_keepalive
		request_checksum_calculation response_checksum_validation cli_binary_format cli_timestamp_format`)
	harmlessVariables = strings.Fields(`AWS_PROFILE AWS_DEFAULT_PROFILE AWS_DEFAULT_OUTPUT AWS_PAGER AWS_SDK_LOAD_CONFIG
		AWS_IGNORE_CONFIGURED_ENDPOINT_URLS AWS_USE_FIPS_ENDPOINT AWS_USE_DUALSTACK_ENDPOINT AWS_STS_REGIONAL_ENDPOINTS AWS_RETRY_MODE
		AWS_MAX_ATTEMPTS AWS_REQUEST_CHECKSUM_CALCULATION AWS_RESPONSE_CHECKSUM_VALIDATION`)
)

// A supplier gathers the profiles that the workspace wants behind one keeper, and in one pair of files.
type supplier struct {
	*settings
	keeper              *keeper
	config, credentials []byte
	written             map[string]bool // the headings in config
}

// start returns the files as they now stand, to replace those of the profile before.
func (s *supplier) start(v *vault.Vault, p profile) (supply login.Supply) {
	if s.keeper == nil {
		s.keeper, s.written = newKeeper(v), map[string]bool{}
		v.Keep(s.keeper)
		supply.Env = s.variables()
		s.describe(s.current()) // a client stops if the profile that is named is missing
	}
	decoy := s.keeper.addProfile(p, &chain{s.settings, p})
	if p.name == "" {
		supply.Env = append(supply.Env, "AWS_ACCESS_KEY_ID="+decoy.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+decoy.SecretAccessKey)
		if decoy.SessionToken != "" {
			supply.Env = append(supply.Env, "AWS_SESSION_TOKEN="+decoy.SessionToken)
		}
	} else {
		s.describe(p.name)
		s.credentials = appendSection(s.credentials, p.name, section{keyID: decoy.AccessKeyID, keySecret: decoy.SecretAccessKey, keyToken: decoy.SessionToken})
	}
	supply.Home = map[string][]byte{configInside: s.config, credentialsInside: s.credentials}
	supply.Places = map[string]string{"AWS_CONFIG_FILE": configInside, "AWS_SHARED_CREDENTIALS_FILE": credentialsInside}
	return supply
}

func (s *settings) variables() []string {
	env := []string{"AWS_EC2_METADATA_DISABLED=true"} // a client's search for it would be a question
	for _, variable := range s.host.Env {
		if name, value, _ := strings.Cut(variable, "="); slices.Contains(harmlessVariables, name) {
			env = append(env, variable)
		} else if namesEndpoint(name) {
			env = append(env, name+"="+withoutUser(value))
		}
	}
	return env
}

func (s *supplier) describe(name string) {
	heading := "profile " + name
	if name == "default" {
		heading = name
	}
	values := harmless(s.profiles[name])
	values["s3.signature_version"] = "s3v4" // or boto3 presigns with version 2
	s.write(heading, values)
	if services := values["services"]; services != "" {
		s.write("services "+services, harmless(s.services[services]))
	}
}

func (s *supplier) write(heading string, values section) {
	if !s.written[heading] {
		s.config, s.written[heading] = appendSection(s.config, heading, values), true
	}
}

func harmless(values section) section {
	kept := section{}
	for key, value := range values {
		if strings.HasSuffix(key, "endpoint_url") {
			kept[key] = withoutUser(value)
		} else if slices.Contains(harmlessKeys, key) || strings.HasPrefix(key, "s3.") && !strings.Contains(key, "aws_") {
			kept[key] = value
		}
	}
	return kept
}

func withoutUser(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	u.User = nil
	return u.String()
}

func appendSection(file []byte, heading string, values section) []byte {
	file = fmt.Appendf(file, "[%s]\n", heading)
	var open string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name := key
		if parent, child, nested := strings.Cut(key, "."); nested {
			if name = "  " + child; parent != open {
				file, open = fmt.Appendf(file, "%s =\n", parent), parent
			}
		}
		if values[key] != "" {
			file = fmt.Appendf(file, "%s = %s\n", name, values[key])
		}
	}
	return file
}
