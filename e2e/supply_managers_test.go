//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// A manager is a real package manager. Its scripts end by printing the label of all that they installed.
type manager struct {
	name, ecosystem, inOSV string
	prefix                 string // of a package's name
	// add installs the newest versions of $NAMES into an empty project.
	add string
	// lock returns the files of a project that pins the releases, with their hashes, and install installs those.
	lock    func(*shelf, []release) map[string]string
	install string
	// mismatch is how it says that an archive differs from its hash.
	mismatch string
	archive  func(*shelf, release) string
}

const (
	npmLabels = "; cat node_modules/*/label.txt"
	pipLabels = "; cat site/*/label.txt"
	goLabels  = "; for dir in $(go list -m -f '{{if not .Main}}{{.Dir}}{{end}}' all); do cat $dir/label.txt; done"
	// Unlike a look at the cache, this names only what the project uses.
	cargoLabels = `; cat $(cargo metadata --format-version 1 | grep -o '/[^"]*/registry/src/[^"]*/Cargo.toml' | sed s/Cargo.toml/label.txt/)`
	pipInstall  = "rm -rf site; python3 -m pip install --disable-pip-version-check --no-compile --target site "
	emptyCrate  = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\npath = \"README.md\"\n[dependencies]\n"
	emptyModule = "module shop\n\ngo 1.21\n"
)

var managers = []manager{
	{
		name: "npm", ecosystem: "npm", inOSV: "npm", mismatch: "EINTEGRITY", archive: (*shelf).npmURL,
		add:  "rm -rf node_modules package-lock.json; echo {} >package.json; npm install $NAMES" + npmLabels,
		lock: npmProject, install: "npm ci" + npmLabels,
	},
	{
		name: "pip", ecosystem: "pypi", inOSV: "PyPI", mismatch: "DO NOT MATCH THE HASHES", archive: (*shelf).wheelURL,
		add:  pipInstall + "$NAMES" + pipLabels,
		lock: pipProject, install: pipInstall + "-r requirements.txt" + pipLabels,
	},
	{
		name: "go", ecosystem: "go", inOSV: "Go", prefix: moduleRoot, mismatch: "checksum mismatch",
		archive: func(s *shelf, r release) string { return s.moduleURL(r, ".zip") },
		add:     "rm -f go.sum; echo '" + emptyModule + "' >go.mod; go get $(printf '" + moduleRoot + "%s@latest ' $NAMES)" + goLabels,
		lock:    goProject, install: "go mod download" + goLabels,
	},
	{
		name: "cargo", ecosystem: "cargo", inOSV: "pkg:cargo", mismatch: "failed to verify the checksum", archive: (*shelf).crateURL,
		add:  "rm -f Cargo.lock; { echo '" + emptyCrate + `'; printf '%s = { version = "1", registry = "corp" }\n' $NAMES; } >Cargo.toml; cargo fetch` + cargoLabels,
		lock: cargoProject, install: "cargo fetch --locked" + cargoLabels,
	},
}

func (m manager) adding(names ...string) string {
	return "NAMES='" + strings.Join(names, " ") + "'; " + m.add
}

func forEachManager(t *testing.T, test func(*testing.T, manager)) {
	t.Parallel()
	for _, m := range managers {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			test(t, m)
		})
	}
}

// toolSettings returns the files in HOME by which the user's own tools know the shelf.
func (s *shelf) toolSettings() map[string]string {
	return map[string]string{
		".npmrc":               "registry=" + s.origin + "/npm/\n",
		".config/pip/pip.conf": "[global]\nindex-url = " + s.origin + "/py/simple\n",
		".config/go/env":       "GOPROXY=" + s.origin + "/go\nGOSUMDB=" + s.sumKey + "\n",
		".cargo/config.toml":   "[registries.corp]\nindex = \"sparse+" + s.origin + "/cargo/index/\"\n",
	}
}

func npmProject(s *shelf, releases []release) map[string]string {
	ranges := object{}
	packages := object{"": object{"dependencies": ranges}}
	for _, r := range releases {
		ranges[r.name] = "^1.0.0"
		packages["node_modules/"+r.name] = object{"version": r.version, "resolved": s.npmURL(r), "integrity": s.npmIntegrity(r)}
	}
	return map[string]string{
		"package.json":      asJSON(object{"dependencies": ranges}),
		"package-lock.json": asJSON(object{"name": "shop", "lockfileVersion": 3, "requires": true, "packages": packages}),
	}
}

func pipProject(s *shelf, releases []release) map[string]string {
	var list string
	for _, r := range releases {
		list += fmt.Sprintf("%s==%s \\\n    --hash=sha256:%s\n", r.name, r.version, sha256Hex(s.archives[s.wheelURL(r)]))
	}
	return map[string]string{"requirements.txt": list}
}

func goProject(_ *shelf, releases []release) map[string]string {
	module, sums := emptyModule, ""
	for _, r := range releases {
		module, sums = module+"require "+moduleRoot+r.name+" v"+r.version+"\n", sums+moduleSums(r)
	}
	return map[string]string{"go.mod": module, "go.sum": sums}
}

func cargoProject(s *shelf, releases []release) map[string]string {
	manifest, lock, names := emptyCrate, "version = 4\n", []string{}
	for _, r := range releases {
		manifest, names = manifest+r.name+" = { version = \"1\", registry = \"corp\" }\n", append(names, r.name)
		lock += fmt.Sprintf("[[package]]\nname = %q\nversion = %q\nsource = \"sparse+%s/cargo/index/\"\nchecksum = %q\n",
			r.name, r.version, s.origin, sha256Hex(s.archives[s.crateURL(r)]))
	}
	return map[string]string{"Cargo.toml": manifest, "Cargo.lock": lock + "[[package]]\nname = \"shop\"\nversion = \"0.1.0\"\ndependencies = " + asJSON(names) + "\n"}
}
