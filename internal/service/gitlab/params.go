package gitlab

import (
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

const (
	deletesBranch = "deletes the source branch"
	deletesFiles  = "deletes files"
	rebases       = "rebases the branch"
)

func commitLoss(params call.Params) string {
	if params.On("force") {
		return "forced"
	}
	return fileLoss(params)
}

func fileLoss(params call.Params) string {
	if params.Has("action", "delete") {
		return deletesFiles
	}
	return ""
}

func housekeepingLoss(params call.Params) string {
	if params.Has("task", "prune") {
		return "prunes unreachable objects"
	}
	return ""
}

func quickActionLoss(params call.Params) string {
	if slices.ContainsFunc(slices.Concat(params["body"], params["note"], params["description"]), asksForRebase) {
		return rebases
	}
	return ""
}

// asksForRebase finds the one quick action that discards history. GitLab runs it from
// a line of a comment or description, having dropped every carriage return.
func asksForRebase(text string) bool {
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "")) {
		if command, _, _ := strings.Cut(strings.TrimSpace(line), " "); strings.EqualFold(command, "/rebase") {
			return true
		}
	}
	return false
}

func unlessDryRun(r *flow.Request) call.Verdict {
	if call.SurelyOn(r, "dry_run") {
		return call.Verdict{Effect: flow.Read, Note: "dry run"}
	}
	return call.Writes()
}

// verifyRunner checks a token, and with a system_id also registers a machine.
func verifyRunner(r *flow.Request) call.Verdict {
	params, err := call.ReadParams(r)
	if err != nil || params["system_id"] != nil {
		return call.Verdict{Effect: flow.Write, Unread: err}
	}
	return call.Verdict{Effect: flow.Read}
}
