package depends

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"drawbar/internal/discover/host"
)

const (
	maxDepth   = 8
	maxEntries = 100_000
	maxFolders = 10_000
	maxFiles   = 5000
	maxBytes   = 128 << 20
)

// These hold other people's packages or a test's input, as do hidden folders and those with one of the markers.
var (
	foreignFolders = []string{"node_modules", "bower_components", "vendor", "site-packages", "__pycache__", "testdata"}
	foreignMarkers = []string{"pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"}
)

// walk is one look at a project.
type walk struct {
	root    *os.Root
	earlier map[string]*file
	seen    map[string]bool
	files   []*file
	entries int
	bytes   int64
}

// survey finds a project's files, the shallowest first, so that a limit costs
// only the deepest. What cannot be read is among them, with its error.
func survey(dir string, earlier []*file) (files []*file, entries int) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return []*file{{path: ".", err: cause(err)}}, 0
	}
	defer root.Close()
	w := walk{root: root, earlier: map[string]*file{}, seen: map[string]bool{}}
	for _, f := range earlier {
		w.earlier[f.path] = f
	}
	for queue, visited := []string{"."}, 0; len(queue) > 0; visited++ {
		queue = append(queue[1:], w.visit(queue[0])...)
		if w.entries > maxEntries || len(w.files) >= maxFiles || visited == maxFolders {
			err := fmt.Errorf("stopped at the limit of %d entries, %d folders or %d manifests", maxEntries, maxFolders, maxFiles)
			return append(w.files, &file{path: ".", err: err}), w.entries
		}
	}
	return w.files, w.entries
}

// visit takes the files of one folder and returns the folders in it. Links to folders are not followed.
func (w *walk) visit(folder string) (inner []string) {
	entries, err := w.list(folder)
	w.entries += len(entries)
	if err != nil && !host.Missing(err) {
		w.files = append(w.files, &file{path: folder, err: cause(err)})
	}
	if folder != "." && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return slices.Contains(foreignMarkers, e.Name()) }) {
		return nil
	}
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() {
			if format, known := formatOf(path.Base(folder), name); known {
				w.take(path.Join(folder, name), format)
			}
		} else if name[0] != '.' && !slices.Contains(foreignFolders, name) && strings.Count(folder, "/") < maxDepth-1 {
			inner = append(inner, path.Join(folder, name))
		}
	}
	return inner
}

func (w *walk) list(folder string) ([]fs.DirEntry, error) {
	opened, err := w.root.OpenFile(folder, host.ReadFlags, 0)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	entries, err := opened.ReadDir(maxEntries + 1 - w.entries)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// take adds a file, and those that it includes.
func (w *walk) take(name string, format format) {
	if w.seen[name] || len(w.files) >= maxFiles {
		return
	}
	w.seen[name] = true
	f, err := w.read(name, format)
	if err != nil {
		f = &file{path: name, format: format, err: cause(err)}
	}
	w.files = append(w.files, f)
	for _, included := range f.includes {
		w.take(path.Join(path.Dir(name), included), format)
	}
}

func (w *walk) read(name string, format format) (*file, error) {
	info, err := w.root.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > format.limit:
		return nil, fmt.Errorf("larger than %d MiB", format.limit>>20)
	case w.bytes+info.Size() > maxBytes:
		return nil, fmt.Errorf("the project's manifests and lockfiles are larger than %d MiB in all", maxBytes>>20)
	}
	w.bytes += info.Size()
	if earlier := w.earlier[name]; earlier != nil && earlier.unchanged(info) {
		return earlier, nil
	}
	content, err := host.ReadOpened(w.root.OpenFile(name, host.ReadFlags, 0))
	if err != nil {
		return nil, err
	}
	if int64(len(content)) > info.Size() {
		return nil, errors.New("it grew while it was read")
	}
	return newFile(name, format, info, content)
}

// cause leaves out the path, which the report has already.
func cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}
