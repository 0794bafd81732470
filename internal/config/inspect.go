package config

import "slices"

// A Setting is a key that [Set] can change, as it stands for one workspace or for all. True and false are text here.
type Setting struct {
	Key     string // such as "guardrails.github"
	Value   string // in force; it need not be one of Choices
	From    Origin
	Own     string // what the tables of this very workspace say, or with none the outer ones; "" if it is left out
	Floor   string // "" if there is none
	Choices []string
	Allowed []string // the Choices that the floor leaves
}

// An Origin is where a value comes from.
type Origin string

// The origins.
const (
	FromDefault   Origin = "default"
	FromUser      Origin = "user"
	FromWorkspace Origin = "workspace" // this one, or a folder above it
	FromFloor     Origin = "floor"
)

// Inspect lists the keys that [Set] can change.
func Inspect(src Source) ([]Setting, error) {
	l, err := loadFile(src)
	if err != nil {
		return nil, err
	}
	var list []Setting
	for _, d := range dials() {
		floor := l.settings.Floor.least(d.key)
		s := Setting{Key: d.key, Value: d.over(d.get(l.settings), floor), From: FromDefault, Own: l.own(d), Floor: floor, Choices: d.choices}
		s.Allowed = slices.DeleteFunc(slices.Clone(d.choices), func(choice string) bool { return !d.admits(choice, floor) })
		switch v := l.writtenFor(d); {
		case l.turned[d.key]:
			s.From = FromFloor
		case v != nil && v.inWorkspace():
			s.From = FromWorkspace
		case v != nil:
			s.From = FromUser
		}
		list = append(list, s)
	}
	return list, nil
}

// inWorkspace is for a key of a table such as [detect].
func (v *value) inWorkspace() bool { return v.parent.parent.parent != nil }
