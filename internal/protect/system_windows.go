package protect

import (
	"io/fs"
	"os"
	"time"
)

// Windows has no sandbox, so these serve only to find the workspace.

func touched(info fs.FileInfo) time.Time { return info.ModTime() }

func owner(fs.FileInfo) int { return 0 }

func openFolder(path string) (*os.File, error) { return os.Open(path) }
