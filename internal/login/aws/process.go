package aws

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"drawbar/internal/discover/host"
)

// fromProcess stands in for the SDK where a chain begins with a credential_process. The SDK would run it
// in the project, where the agent can plant what it runs, and quote its output in an error.
func (c *chain) fromProcess(cfg sdk.Config, shared *config.SharedConfig) sdk.CredentialsProvider {
	if shared.Source != nil {
		cfg.Credentials = c.fromProcess(cfg, shared.Source)
	} else {
		cfg.Credentials = sdk.CredentialsProviderFunc(func(ctx context.Context) (sdk.Credentials, error) {
			return c.run(ctx, shared.CredentialProcess)
		})
	}
	if shared.RoleARN == "" {
		return cfg.Credentials
	}
	return stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), shared.RoleARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.Duration = shared.RoleSessionName, sdk.ToDuration(shared.RoleDurationSeconds)
		if shared.ExternalID != "" {
			o.ExternalID = &shared.ExternalID
		}
	})
}

func (c *chain) run(ctx context.Context, command string) (sdk.Credentials, error) {
	output, err := c.host.Ask(ctx, host.Helper{Command: []string{"sh", "-c", command}})
	if err != nil {
		return sdk.Credentials{}, fmt.Errorf("run its credential_process: %w", err)
	}
	var said processcreds.CredentialProcessResponse
	if json.Unmarshal(output, &said) != nil || said.Version != 1 || said.AccessKeyID == "" || said.SecretAccessKey == "" {
		return sdk.Credentials{}, errors.New("its credential_process did not print keys as JSON of version 1")
	}
	return sdk.Credentials{
		AccessKeyID: said.AccessKeyID, SecretAccessKey: said.SecretAccessKey, SessionToken: said.SessionToken,
		CanExpire: said.Expiration != nil, Expires: sdk.ToTime(said.Expiration),
	}, nil
}
