package config

import (
	"path/filepath"

	"golang.org/x/sys/windows"
)

// SystemFile returns the path of the system-wide settings. No variable or flag moves it.
func SystemFile() string {
	// Windows expands %SystemDrive% in the known folder's path, so the drive is taken from elsewhere.
	drive := "C:"
	if dir, err := windows.GetSystemWindowsDirectory(); err == nil {
		drive = filepath.VolumeName(dir)
	}
	return drive + `\ProgramData\drawbar\config.toml`
}
