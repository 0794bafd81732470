package cli

import (
	"drawbar/internal/detect"
	"drawbar/internal/flow"
	"drawbar/internal/llm"
	"drawbar/internal/llm/anthropic"
	"drawbar/internal/llm/gemini"
	"drawbar/internal/llm/openai"
	"drawbar/internal/service/git"
	"drawbar/internal/service/github"
	"drawbar/internal/service/kube"
	"drawbar/internal/service/registry"
)

// services lists what is guarded. Of two that match a request equally well, the first takes it.
func services() []flow.Service {
	return []flow.Service{
		github.New(git.Service{}),
		git.Service{},
		kube.Service{},
		registry.Service("npm"), registry.Service("pypi"), registry.Service("go"), registry.Service("cargo"),
	}
}

func modelAPIs() flow.ModelReader {
	return llm.NewReader(anthropic.Messages{}, openai.Responses{}, openai.Chat{}, gemini.Generate{})
}

func detector() flow.Detector { return detect.New() }
