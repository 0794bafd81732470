package aws

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	sdkmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// A chain gets one profile's real keys from the SDK, which reads the files anew each time.
type chain struct {
	*settings
	profile profile
}

func (c *chain) retrieve(ctx context.Context) (sdk.Credentials, error) {
	if c.profile.name == "" && c.profile.values != nil {
		return c.profile.values.keys(), nil
	}
	options := []func(*config.LoadOptions) error{
		config.WithSharedConfigFiles([]string{cmp.Or(c.configFile, os.DevNull)}),
		config.WithSharedCredentialsFiles([]string{cmp.Or(c.credentialsFile, os.DevNull)}),
		config.WithDefaultRegion("us-east-1"), // for STS; the CLI needs none either
		config.WithDefaultsMode("standard"),   // "auto" would ask the metadata service
		config.WithLogger(logging.Nop{}),      // the terminal is the agent's
		config.WithAPIOptions(c.throughSettings()),
	}
	if c.profiles[c.profile.name] != nil {
		options = append(options, config.WithSharedConfigProfile(c.profile.name))
	}
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if _, ok := errors.AsType[config.AssumeRoleTokenProviderNotSetError](err); ok {
		return sdk.Credentials{}, errors.New("it needs an MFA code")
	} else if err != nil {
		return sdk.Credentials{}, err
	}

	for _, source := range cfg.ConfigSources {
		if shared, ok := source.(config.SharedConfig); ok && c.profile.name != "" {
			if first := firstOf(&shared); first.CredentialProcess != "" && !first.Credentials.HasKeys() {
				cfg.Credentials = c.fromProcess(cfg, &shared)
			}
		}
	}
	if c.reachesInstance(cfg) {
		return sdk.Credentials{}, errors.New("its settings hold no complete way to log in")
	}
	return cfg.Credentials.Retrieve(ctx)
}

// reachesInstance reports whether the chain has fallen through to a metadata service that nobody asked for.
func (c *chain) reachesInstance(cfg sdk.Config) bool {
	described, ok := cfg.Credentials.(sdk.CredentialProviderSource)
	if !ok || c.machineRole() != "" {
		return false
	}
	sources := described.ProviderSources()
	return slices.Contains(sources, sdk.CredentialSourceIMDS) && !slices.Contains(sources, sdk.CredentialSourceProfileNamedProvider)
}

func firstOf(shared *config.SharedConfig) *config.SharedConfig {
	for shared.Source != nil {
		shared = shared.Source
	}
	return shared
}

func (s section) keys() sdk.Credentials {
	return sdk.Credentials{AccessKeyID: s[keyID], SecretAccessKey: s[keySecret], SessionToken: s[keyToken]}
}

// throughSettings sends the SDK's own calls by Drawbar's transport. The SDK would
// refuse an HTTP client of ours whenever the user has a ca_bundle.
func (c *chain) throughSettings() []func(*middleware.Stack) error {
	client := smithyhttp.NewClientHandlerWithOptions(&http.Client{
		Transport:     c.host.Transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	send := middleware.DeserializeMiddlewareFunc("drawbar", func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (
		middleware.DeserializeOutput, middleware.Metadata, error,
	) {
		if !slices.Contains([]string{"STS", "SSO", "SSO OIDC", "Signin"}, sdkmiddleware.GetServiceID(ctx)) {
			return next.HandleDeserialize(ctx, in) // a machine's own role is never behind a proxy
		}
		reply, metadata, err := client.Handle(ctx, in.Request)
		return middleware.DeserializeOutput{RawResponse: reply}, metadata, err
	})
	return []func(*middleware.Stack) error{func(stack *middleware.Stack) error { return stack.Deserialize.Add(send, middleware.After) }}
}

// changed returns when the files were last written, as tools do that renew keys in them.
func (c *chain) changed() (times [2]time.Time) {
	for i, path := range []string{c.configFile, c.credentialsFile} {
		if info, err := os.Stat(path); err == nil {
			times[i] = info.ModTime()
		}
	}
	return times
}

// howToLogIn follows source_profile to where the log-in begins.
func (c *chain) howToLogIn() string {
	if c.profile.name == "" {
		return "set " + c.profile.source + " and its companions anew, and start Drawbar again"
	}
	name := c.profile.name
	for range len(c.profiles) { // they may form a ring
		values := c.profiles[name]
		switch source := values["source_profile"]; {
		case values["mfa_serial"] != "" && values["role_arn"] != "":
			return "run `eval $(aws configure export-credentials --format env --profile " + c.profile.name + ")` and start Drawbar again"
		case source != "" && source != name:
			name = source
		case values[keyID] != "":
			return "run `aws configure --profile " + name + "`, or the tool that wrote its keys"
		case values["credential_process"] != "":
			return "log in to the credential_process of profile " + name
		case values["sso_session"]+values["sso_start_url"] != "":
			return "run `aws sso login --profile " + name + "`"
		case values["login_session"] != "":
			return "run `aws login --profile " + name + "`"
		}
	}
	return "run `aws sts get-caller-identity --profile " + c.profile.name + "` to see what it lacks"
}
