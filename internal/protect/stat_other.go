//go:build !linux

package protect

import (
	"io/fs"
	"time"
)

// There is no sandbox on these systems, so the package need only compile.

func touched(info fs.FileInfo) time.Time { return info.ModTime() }

func owner(fs.FileInfo) int { return 0 }
