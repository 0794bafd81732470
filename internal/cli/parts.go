package cli

import (
	"drawbar/internal/flow"
	"drawbar/internal/llm"
	"drawbar/internal/llm/anthropic"
	"drawbar/internal/llm/bedrock"
	"drawbar/internal/llm/gemini"
	"drawbar/internal/llm/openai"
	"drawbar/internal/service/aws"
	"drawbar/internal/service/bitbucket"
	"drawbar/internal/service/cargo"
	"drawbar/internal/service/clickhouse"
	"drawbar/internal/service/digitalocean"
	"drawbar/internal/service/docker"
	"drawbar/internal/service/elastic"
	"drawbar/internal/service/git"
	"drawbar/internal/service/github"
	"drawbar/internal/service/gitlab"
	"drawbar/internal/service/gomod"
	"drawbar/internal/service/kube"
	"drawbar/internal/service/mongo"
	"drawbar/internal/service/npm"
	"drawbar/internal/service/pypi"
	"drawbar/internal/service/registry"
)

// services lists what is guarded.
func services() []flow.Service {
	return []flow.Service{
		github.New(git.Service{}),
		gitlab.New(git.Service{}),
		bitbucket.New(git.Service{}),
		git.Service{},
		kube.Service{},
		aws.Service{},
		digitalocean.Service{},
		docker.Service{},
		clickhouse.Service{},
		elastic.Service{},
		mongo.Service{},
		npm.Format{}, pypi.Format{}, gomod.Format{}, cargo.Format{},
	}
}

// registryFormats has those with the most telling paths first, for a host that serves several.
func registryFormats() []registry.Format {
	return []registry.Format{gomod.Format{}, cargo.Format{}, pypi.Format{}, npm.Format{}}
}

// selfHosted names the services that have no host until the user's tools or settings give one.
func selfHosted() []string { return []string{"kubernetes", "clickhouse", "elasticsearch", "mongodb"} }

func modelAPIs() flow.ModelReader {
	return llm.NewReader(anthropic.Messages{}, openai.Responses{}, openai.Chat{}, gemini.Generate{}, bedrock.Converse{})
}
