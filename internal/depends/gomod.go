package depends

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/mod/modfile"
)

// goMod reads require and replace lines from the syntax, since the lax parser,
// which bears directives newer than itself, leaves replacements out.
func goMod(text []byte) (found []dependency, err error) {
	file, err := modfile.ParseLax("", text, nil)
	if list, ok := errors.AsType[modfile.ErrorList](err); ok {
		return nil, fmt.Errorf("not valid at line %d", list[0].Pos.Line)
	} else if err != nil {
		return nil, errors.New("not valid")
	}
	local := map[string]bool{}
	replace := func(tokens []string) {
		switch n := len(tokens); {
		case n >= 3 && tokens[n-3] == "=>":
			found = append(found, dependency{name: unquote(tokens[n-2]), version: unquote(tokens[n-1])})
		case n == 3 && tokens[1] == "=>": // every version, by a folder
			local[unquote(tokens[0])] = true
		}
	}
	for _, statement := range file.Syntax.Stmt {
		switch s := statement.(type) {
		case *modfile.Line:
			replace(s.Token[1:])
		case *modfile.LineBlock:
			for _, line := range s.Line {
				replace(line.Token)
			}
		}
	}
	for _, required := range file.Require {
		if !local[required.Mod.Path] {
			found = append(found, dependency{name: required.Mod.Path, version: required.Mod.Version})
		}
	}
	return found, nil
}

// goSum counts a version that is listed only for its go.mod, which go fetches to choose versions.
func goSum(text []byte) (found []dependency, err error) {
	number := 0
	for line := range strings.Lines(string(text)) {
		number++
		switch fields := strings.Fields(line); len(fields) {
		case 0:
		case 3:
			found = append(found, dependency{name: fields[0], version: strings.TrimSuffix(fields[1], "/go.mod")})
		default:
			return nil, fmt.Errorf("not a module, a version and a hash at line %d", number)
		}
	}
	return found, nil
}
