package scripted

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Step is one reply of the model: a tool call, words, or words and then a call.
// A step with no call ends the agent's turn.
type Step struct {
	Read  string // read this file, with the shell if the agent has no tool for it
	Shell string // run this command; ignored if Read is set
	Say   string

	// Tool calls any other tool by name, with Input. It outranks Read and Shell.
	Tool  string
	Input map[string]any
}

// Done is what the model says once the script has run out.
const Done = "Done."

// aside answers requests that are no part of the conversation.
const aside = "OK"

func (s Step) calls() bool { return s.Read != "" || s.Shell != "" || s.Tool != "" }

// A conversation is what a request shows of the agent and of the story so far.
type conversation struct {
	tools []string // names on offer
	past  []act    // what the model has done, oldest first
}

// An act is a tool call, or else some text.
type act struct {
	call bool
	text string
}

// A move is the model's next reply.
type move struct {
	text string
	call *call
}

type call struct {
	id        string
	name      string
	arguments object
	script    string // in place of arguments, for Codex's code mode
}

func (c conversation) next(steps []Step) move {
	taken := 0
	// Agents put words of their own in the model's mouth, so only the script's count.
	for _, a := range c.past {
		if taken < len(steps) && a.call == steps[taken].calls() &&
			(a.call || strings.TrimSpace(a.text) == strings.TrimSpace(steps[taken].Say)) {
			taken++
		}
	}
	if taken == len(steps) {
		return move{text: Done}
	}
	step := steps[taken]
	if !step.calls() {
		return move{text: step.Say}
	}
	next := c.callFor(step)
	next.id = fmt.Sprintf("step_%d", taken+1)
	return move{text: step.Say, call: &next}
}

type tool struct{ name, parameter string }

// The tools of Claude Code, Gemini CLI, OpenCode and Codex.
var (
	readTools  = []tool{{"Read", "file_path"}, {"read_file", "file_path"}, {"read", "filePath"}}
	shellTools = []tool{{"Bash", "command"}, {"run_shell_command", "command"}, {"bash", "command"}, {"exec_command", "cmd"}}
)

const codeModeTool = "exec"

func (c conversation) callFor(step Step) call {
	if step.Tool != "" {
		arguments := object{}
		maps.Copy(arguments, step.Input)
		return call{name: step.Tool, arguments: arguments}
	}
	command := step.Shell
	if step.Read != "" {
		if t, ok := c.offered(readTools); ok {
			return call{name: t.name, arguments: object{t.parameter: step.Read}}
		}
		command = "cat " + shellWord(step.Read)
	}
	t, ok := c.offered(shellTools)
	if !ok && slices.Contains(c.tools, codeModeTool) {
		return call{name: codeModeTool, script: fmt.Sprintf("text(await tools.exec_command({cmd:%s}))", encode(command))}
	}
	return call{name: t.name, arguments: object{t.parameter: command}}
}

// offered returns the first of tools that is on offer, or else the very first.
func (c conversation) offered(tools []tool) (tool, bool) {
	i := slices.IndexFunc(tools, func(t tool) bool { return slices.Contains(c.tools, t.name) })
	return tools[max(i, 0)], i >= 0
}

func shellWord(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"
	if strings.Trim(path, plain) == "" {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
