package tool

import (
	"strings"

	"drawbar/internal/flow"
)

// Local files and commands have no label, since the sandbox and the network gate control them.
var (
	reads   = Profile{Kind: Reads}
	edits   = Profile{Kind: Edits}
	shell   = Profile{Kind: Shell}
	script  = Profile{Kind: Script}
	inert   = Profile{Kind: Inert}
	fetches = Profile{Kind: Fetches, Labels: flow.Untrusted | flow.Outward}
	// searches bring a stranger's text, but reach no address of the model's choice.
	searches = Profile{Labels: flow.Untrusted}
	// publishes hand the model's text to the provider, to keep or to pass on.
	publishes = Profile{Labels: flow.Outward}
	// exchanges have the provider or an MCP server fetch or send, where the network gate cannot judge it.
	exchanges = Profile{Labels: flow.Untrusted | flow.Outward}
)

// Names that two agents share have the same profile. A name that is missing here is treated as an MCP tool.
var (
	// Claude Code 2.1.358
	claudeCode = map[Profile]string{
		reads:   "Read Glob Grep LSP NotebookRead",
		edits:   "Write Edit MultiEdit NotebookEdit EnterWorktree ExitWorktree",
		shell:   "Bash PowerShell Monitor",
		script:  "REPL Workflow",
		fetches: "WebFetch",
		inert: `Agent Task ListAgents TeamCreate TeamDelete TaskOutput TaskStop BashOutput KillShell Skill ToolSearch
			TodoWrite TaskCreate TaskGet TaskUpdate TaskList AskUserQuestion EnterPlanMode ExitPlanMode ProposeGoal
			CronCreate CronDelete CronList ScheduleWakeup RefreshMcpTools WaitForMcpServers
			ReportFindings StructuredOutput SendUserMessage`,
		searches:  "WebSearch ListMcpResourcesTool ReadNotifications",
		publishes: "PushNotification SendUserFile SendMessage", // a message can reach a session on another machine
		exchanges: "Artifact Projects RemoteTrigger DesignSync ReadMcpResourceTool ReadMcpResourceDirTool",
	}
	// Codex 0.177.4
	codex = map[Profile]string{
		reads:  "view_image",
		edits:  "apply_patch",
		shell:  "exec_command write_stdin shell shell_command local_shell",
		script: "exec wait js_repl", // wait returns more of a script's output
		inert: `update_plan request_user_input request_user_input_async send_message_to_user_async request_permissions
			tool_search get_context_remaining new_context get_goal create_goal update_goal wait_for_environment
			clock__sleep clock__curr_time skills__list skills__read spawn_agent send_input wait_agent resume_agent close_agent
			multi_agent_v1__spawn_agent multi_agent_v1__send_input multi_agent_v1__wait_agent
			multi_agent_v1__resume_agent multi_agent_v1__close_agent
			collaboration__spawn_agent collaboration__send_message collaboration__followup_task collaboration__wait_agent
			collaboration__interrupt_agent collaboration__list_agents collaboration__list_agent_models`,
		searches:  "web_search list_mcp_resources list_mcp_resource_templates",
		exchanges: "web__run read_mcp_resource",
	}
	// Gemini CLI 0.72.0
	geminiCLI = map[Profile]string{
		reads: "read_file read_many_files list_directory glob grep_search search_file_content",
		edits: "write_file replace",
		shell: "run_shell_command",
		inert: `invoke_agent codebase_investigator complete_task activate_skill ask_user enter_plan_mode exit_plan_mode
			get_internal_docs update_topic write_todos list_background_processes read_background_output tracker_create_task
			tracker_get_task tracker_list_tasks tracker_update_task tracker_add_dependency tracker_visualize`,
		searches:  "google_web_search list_mcp_resources",
		exchanges: "web_fetch read_mcp_resource", // the provider fetches the page
	}
	// OpenCode 1.19.5
	openCode = map[Profile]string{
		reads:    "read glob grep lsp",
		edits:    "write edit apply_patch",
		shell:    "bash",
		script:   "execute",
		fetches:  "webfetch",
		inert:    "task skill todowrite question plan_enter plan_exit invalid",
		searches: "websearch",
	}
)

var builtins = byName(claudeCode, codex, geminiCLI, openCode)

func byName(agents ...map[Profile]string) map[string]Profile {
	profiles := map[string]Profile{}
	for _, agent := range agents {
		for profile, names := range agent {
			for name := range strings.FieldsSeq(names) {
				profiles[name] = profile
			}
		}
	}
	return profiles
}
