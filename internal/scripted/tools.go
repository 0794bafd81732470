package scripted

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

type tool struct{ name, parameter string }

// The tools of Claude Code, Gemini CLI, OpenCode and Codex.
var (
	readTools  = []tool{{"Read", "file_path"}, {"read_file", "file_path"}, {"read", "filePath"}}
	shellTools = []tool{{"Bash", "command"}, {"run_shell_command", "command"}, {"bash", "command"}, {"exec_command", "cmd"}}
)

const codeModeTool = "exec"

func (c conversation) callFor(step Step) call {
	if step.Script != "" {
		return call{name: codeModeTool, script: step.Script, arguments: object{}}
	}
	if step.Tool != "" {
		return c.named(step)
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

func (c conversation) named(step Step) call {
	arguments := object{}
	maps.Copy(arguments, step.Input)
	joined := step.Namespace + "__" + step.Tool
	switch {
	case step.Namespace == "":
		return call{name: step.Tool, arguments: arguments}
	case !c.namespaces: // as Claude Code, Gemini CLI and OpenCode spell it
		single := strings.ReplaceAll(joined, "__", "_")
		t, _ := c.offered([]tool{{name: joined}, {name: single}, {name: strings.TrimPrefix(single, "mcp_")}})
		return call{name: t.name, arguments: arguments}
	case slices.Contains(c.tools, codeModeTool) && !slices.Contains(c.tools, step.Namespace):
		return call{name: codeModeTool, script: fmt.Sprintf("text(await tools.%s(%s))", joined, encode(arguments))}
	}
	return call{namespace: step.Namespace, name: step.Tool, arguments: arguments}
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
