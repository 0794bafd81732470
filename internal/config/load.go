package config

import "errors"

// A Source says which settings to load, and for what.
type Source struct {
	File      string
	Required  bool   // the user named the file, so it must exist
	Workspace string // the project folder; "" applies no [workspace] table
	Home      string // what "~" stands for
}

// Load reads the settings.
func Load(src Source) (*Settings, error) {
	if src.Required {
		return nil, errors.New("read settings: files are not supported yet")
	}
	return Defaults(), nil
}
