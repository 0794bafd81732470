package protect

import (
	"io/fs"
	"syscall"
	"time"
)

// touched is when the file last changed. Unlike the modification time, a program cannot set it back.
func touched(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctimespec.Unix())
}
