package tool

var builtins = map[string]Profile{}
