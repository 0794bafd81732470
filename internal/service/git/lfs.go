package git

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/service/call"
	"drawbar/internal/service/git/pack"
)

// maxLFSBody is far above git-lfs's batches of 100 objects.
const maxLFSBody = 8 << 20

// inspectLFS follows the batch, basic transfer and locking APIs of Git LFS.
func inspectLFS(r *flow.Request, rt route) flow.Operation {
	repo, below := rt.repo, rt.lfs
	if isGet(r) {
		if below[0] == "locks" {
			return repo.operation(flow.Read, "list the LFS locks of "+repo.name)
		}
		return lfsDownload(repo)
	}
	if r.Method == http.MethodPut && len(below) >= 2 && below[0] == "objects" && isLFSObject(below[1]) {
		return lfsUpload(repo)
	}
	if r.Method == http.MethodPost {
		switch path := strings.Join(below, "/"); {
		case path == "objects/batch":
			return inspectBatch(r, repo)
		case path == "locks/verify":
			return inspectVerifyLocks(r, repo)
		case path == "locks":
			return inspectLock(r, repo)
		case len(below) == 3 && below[0] == "locks" && below[2] == "unlock":
			return inspectUnlock(r, repo, below[1])
		case path == "verify" || below[0] == "objects" && below[len(below)-1] == "verify":
			return lfsUpload(repo) // the last step of an upload
		}
	}
	return repo.operation(flow.Destructive, requestLine(r))
}

func isLFSObject(segment string) bool {
	id, ok := pack.ParseID(segment)
	return ok && id.Format() == pack.SHA256
}

func lfsDownload(repo repository) flow.Operation {
	return repo.operation(flow.Read, "download LFS objects from "+repo.name)
}

// lfsUpload is the same for a batch and each of its transfers, which are one action.
func lfsUpload(repo repository) flow.Operation {
	op := repo.operation(flow.Write, "upload LFS objects to "+repo.name)
	op.Series = "this LFS upload" // but not the push: the upload does not show which refs will move
	return op
}

func inspectBatch(r *flow.Request, repo repository) flow.Operation {
	var batch struct {
		Operation string         `json:"operation"`
		Transfers jsontext.Value `json:"transfers"`
		Ref       jsontext.Value `json:"ref"`
		Objects   jsontext.Value `json:"objects"`
		HashAlgo  jsontext.Value `json:"hash_algo"`
	}
	err := readForRead(r, &batch)
	switch {
	case err != nil:
		return repo.unread(flow.Write, requestLine(r), err)
	case batch.Operation == "download":
		return lfsDownload(repo)
	case batch.Operation == "upload":
		return lfsUpload(repo)
	}
	return repo.operation(flow.Write, "send the unknown LFS operation "+quoted(batch.Operation)+" to "+repo.name)
}

func inspectVerifyLocks(r *flow.Request, repo repository) flow.Operation {
	var verify struct {
		Ref    jsontext.Value `json:"ref"`
		Cursor jsontext.Value `json:"cursor"`
		Limit  jsontext.Value `json:"limit"`
	}
	if err := readForRead(r, &verify); err != nil {
		return repo.unread(flow.Write, requestLine(r), err)
	}
	return repo.operation(flow.Read, "list the LFS locks of "+repo.name)
}

func inspectLock(r *flow.Request, repo repository) flow.Operation {
	var lock struct {
		Path string `json:"path"`
	}
	if err := readJSON(r, &lock); err != nil {
		return repo.unread(flow.Write, requestLine(r), err)
	}
	return repo.operation(flow.Write, "lock "+quoted(lock.Path)+" in "+repo.name)
}

// inspectUnlock finds a write even with force, since a lock can be taken again.
func inspectUnlock(r *flow.Request, repo repository, id string) flow.Operation {
	var unlock struct {
		Force bool `json:"force"`
	}
	if err := readJSON(r, &unlock); err != nil {
		return repo.unread(flow.Write, requestLine(r), err)
	}
	verb := "release"
	if unlock.Force {
		verb = "break"
	}
	return repo.operation(flow.Write, verb+" LFS lock "+shown(id)+" in "+repo.name)
}

// readForRead accepts nothing that a server could prefer to the fields of into:
// Rails lets the query override the body and reads a form from it, and Go
// servers take "Operation" for "operation".
func readForRead(r *flow.Request, into any) error {
	if r.URL.RawQuery != "" {
		return fmt.Errorf("read the LFS request: it has a query, %.80q", r.URL.RawQuery)
	}
	types := r.Header["Content-Type"]
	mediaType, _, _ := strings.Cut(strings.Join(types, ","), ";")
	if len(types) != 1 || mediaType != "application/vnd.git-lfs+json" && mediaType != "application/json" {
		return fmt.Errorf("read the LFS request: its Content-Type is %.80q, not JSON", mediaType)
	}
	return readJSON(r, into, json.RejectUnknownMembers(true))
}

// readJSON matches keys by exact case and refuses duplicates. No body is no fields.
func readJSON(r *flow.Request, into any, options ...json.Options) error {
	data, err := call.Text(r, maxLFSBody)
	if err == nil && len(data) > 0 {
		err = json.Unmarshal(data, into, options...)
	}
	if err != nil {
		return fmt.Errorf("read the LFS request: %w", err)
	}
	return nil
}

func quoted(text string) string { return plain.Quote(plain.Clip(text, maxShownText)) }
