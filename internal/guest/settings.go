package guest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"drawbar/internal/discover/host"
	"drawbar/internal/plain"
)

const maxDepth = 64

func decodeSettings(name string, data []byte) (map[string]any, error) {
	decode := host.DecodeJSON
	if path.Ext(name) == ".toml" {
		decode = host.DecodeTOML
	}
	var settings map[string]any
	if err := decode(data, &settings); err != nil {
		return nil, err
	}
	if tooDeep(settings, maxDepth) {
		return nil, fmt.Errorf("nested more than %d deep", maxDepth)
	}
	if settings == nil {
		settings = map[string]any{}
	}
	return settings, nil
}

func tooDeep(value any, limit int) bool {
	items, _ := value.([]any)
	if table, ok := value.(map[string]any); ok {
		items = slices.Collect(maps.Values(table))
	}
	return limit < 0 || slices.ContainsFunc(items, func(item any) bool { return tooDeep(item, limit-1) })
}

func encodeSettings(name string, settings map[string]any) ([]byte, error) {
	if path.Ext(name) == ".toml" {
		return toml.Marshal(settings)
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(settings)
	return text.Bytes(), err
}

// seedSettings lays the host's settings over those in the private HOME. Agents
// keep their own state in the same files, such as which folders are trusted.
func (s *seeder) seedSettings(source, name string, file settingsFile) {
	before := s.before.Settings[name]
	hosts, places, err := s.hostSettings(source, file)
	if !s.check(source, err) {
		s.now.Settings[name] = before // a typing error on the host takes nothing away
		return
	}
	for _, login := range s.logins {
		if login.File == name {
			overlay(hosts, nil, login.Settings)
		}
	}
	if len(hosts) == 0 && len(before) == 0 && len(places) == 0 {
		return
	}

	data, err := s.home.read(name)
	var own map[string]any
	if err == nil {
		own, err = decodeSettings(name, data)
	}
	if err != nil {
		s.problem("%q in the sandbox's HOME is set aside: %v", name, err)
		if own = map[string]any{}; !s.check(name, s.home.setAside(name)) {
			return
		}
	}
	unchanged, _ := encodeSettings(name, own)
	overlay(own, before, hosts)
	merged, err := encodeSettings(name, own)
	if file.loginOnly && len(own) == 0 {
		s.home.remove(name) // or the agent takes itself for logged in
	} else if err == nil && !bytes.Equal(merged, unchanged) {
		err = s.home.write(name, merged, 0o600)
	}
	s.now.Settings[name] = hosts
	s.check(name, err)

	if len(places) > 0 {
		s.once(name, fmt.Sprintf("the sandbox's copy of %q leaves out what may be secret in %s",
			source, plain.Clip(strings.Join(slices.Compact(places), ", "), 400)))
	}
}

// hostSettings also returns the places where something was taken out.
func (s *seeder) hostSettings(source string, file settingsFile) (map[string]any, []string, error) {
	if file.loginOnly {
		return map[string]any{}, nil, nil
	}
	data, err := s.readHost(source)
	if err != nil {
		return nil, nil, err
	}
	settings, err := decodeSettings(file.name, data)
	if err != nil {
		return nil, nil, err
	}
	if file.only != nil {
		maps.DeleteFunc(settings, func(key string, _ any) bool { return !slices.Contains(file.only, key) })
	}
	scrub := scrubber{project: s.host.Project}
	projects, _ := settings["projects"].(map[string]any)
	delete(settings, "projects")
	scrub.table(settings, "")
	maps.DeleteFunc(projects, func(folder string, value any) bool {
		own, _ := value.(map[string]any)
		if !host.Within(folder, s.host.Project) {
			return true
		}
		// What the host has not decided yet, it saves as false or empty. That must not undo an answer given inside.
		maps.DeleteFunc(own, func(key string, value any) bool { return !slices.Contains(projectKeys, key) || isBlank(value) })
		scrub.table(own, "")
		return len(own) == 0
	})
	if len(projects) > 0 {
		settings["projects"] = projects
	}
	if file.defaults == nil {
		return settings, scrub.places, nil
	}
	withDefaults := file.defaults()
	overlay(withDefaults, nil, settings)
	return withDefaults, scrub.places, nil
}

func isBlank(value any) bool {
	list, isList := value.([]any)
	table, isTable := value.(map[string]any)
	return isList && len(list) == 0 || isTable && len(table) == 0 || value == false
}

// overlay sets in own what the host defines now, and deletes what it no longer does.
func overlay(own, before, now map[string]any) {
	for key, old := range before {
		if _, still := now[key]; still {
			continue
		}
		oldTable, wasTable := old.(map[string]any)
		ownTable, _ := own[key].(map[string]any)
		if overlay(ownTable, oldTable, nil); !wasTable || len(ownTable) == 0 {
			delete(own, key)
		}
	}
	for key, value := range now {
		table, isTable := value.(map[string]any)
		if ownTable, hasTable := own[key].(map[string]any); isTable && hasTable {
			oldTable, _ := before[key].(map[string]any)
			overlay(ownTable, oldTable, table)
		} else {
			own[key] = value
		}
	}
}

// seedLines copies the lines of a file that match keep.
func (s *seeder) seedLines(source, name string, keep func() *regexp.Regexp) {
	data, err := s.readHost(source)
	s.check(source, err)
	var kept []byte
	for line := range strings.Lines(string(data)) {
		if keep().MatchString(line) {
			kept = append(kept, withoutTokens(withoutLogins(strings.TrimRight(line, "\r\n")))+"\n"...)
		}
	}
	s.seedText(name, kept)
}
