package testrun

import (
	"bufio"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// readText returns a file's cleaned text, or "" if it cannot be read.
func readText(dir, name string) string {
	content, _ := os.ReadFile(filepath.Join(dir, name))
	return cleanText(content)
}

func cleanText(content []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
}

// realPath is dir as programs report it: absolute, with links resolved.
func realPath(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// glob returns the files under dir that match, relative to it.
func glob(dir, pattern string) []string {
	files, _ := doublestar.Glob(os.DirFS(dir), pattern, doublestar.WithFilesOnly())
	return files
}

func (j *job) testSources() []string {
	return slices.DeleteFunc(j.sourceFiles(), func(file string) bool { return !j.IsTest(file) })
}

// sourceFiles lists the project's own source files.
func (j *job) sourceFiles() []string {
	var files []string
	skipped := append(j.Caches(), "vendor", "testdata")
	_ = fs.WalkDir(os.DirFS(j.dir), ".", func(file string, entry fs.DirEntry, _ error) error {
		switch {
		case file == ".":
		case entry.IsDir() && (entry.Name()[0] == '.' || slices.Contains(skipped, entry.Name()) || slices.Contains(skipped, "/"+file) || isVirtualEnv(j.dir, file)):
			return fs.SkipDir
		case !entry.IsDir() && IsSource(file):
			files = append(files, file)
		}
		return nil
	})
	return files
}

func isVirtualEnv(dir, name string) bool { return exists(dir, filepath.Join(name, "pyvenv.cfg")) }

// relative turns a path that a runner reported into the project's own.
func (j *job) relative(file string) string {
	if rel, err := filepath.Rel(j.dir, file); err == nil {
		file = rel
	}
	return filepath.ToSlash(filepath.Clean(file))
}

// reportFiles lists what the runner has written so far.
func (j *job) reportFiles() []string {
	files := glob(j.reports(), "*")
	for i, name := range files {
		files[i] = filepath.Join(j.reports(), name)
	}
	return files
}

// eachLine streams the files' lines. It cuts off those longer than a megabyte,
// which can only be a test's output: the hooks keep their own records short.
func eachLine(files []string, visit func(line []byte)) error {
	for _, name := range files {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		reader := bufio.NewReaderSize(file, 1<<20)
		for continued := false; ; {
			line, more, err := reader.ReadLine()
			if err != nil {
				break
			}
			if !continued {
				visit(line)
			}
			continued = more
		}
		file.Close()
	}
	return nil
}
