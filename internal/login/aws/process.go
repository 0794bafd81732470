package aws

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// fromProcess stands in for the SDK where a chain begins with a credential_process. The SDK would run it
// in the project, where the agent can plant what it runs, and quote its output in an error.
func (c *chain) fromProcess(cfg sdk.Config, shared *config.SharedConfig) sdk.CredentialsProvider {
	if shared.Source != nil {
		cfg.Credentials = c.fromProcess(cfg, shared.Source)
	} else {
		cfg.Credentials = sdk.CredentialsProviderFunc(func(context.Context) (sdk.Credentials, error) { return c.run(shared.CredentialProcess) })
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

func (c *chain) run(command string) (sdk.Credentials, error) {
	for word := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune(" \t\"'=", r) }) {
		for _, home := range []string{"~/", "$HOME/", "${HOME}/"} {
			if rest, ok := strings.CutPrefix(word, home); ok {
				word = c.host.Dir("", rest)
			}
		}
		if strings.HasPrefix(word, "/") && c.host.InProject(word) {
			return sdk.Credentials{}, fmt.Errorf("its credential_process uses %q, which the agent could edit", word)
		}
	}
	output, err := c.host.Run(nil, "sh", "-c", command)
	if err != nil {
		return sdk.Credentials{}, fmt.Errorf("its credential_process failed: %w", err)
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
