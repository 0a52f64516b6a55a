package testrun

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
)

// goModule returns the folder of the module that holds dir, and dir's import path.
func goModule(dir string) (root, importPath string) {
	for root = dir; !exists(root, "go.mod") && root != filepath.Dir(root); {
		root = filepath.Dir(root)
	}
	return root, path.Join(modfile.ModulePath([]byte(readText(root, "go.mod"))), strings.TrimPrefix(dir, root))
}

// goFolders finds the folder of a package by its import path.
type goFolders struct {
	job      *job
	modules  map[string]string // import paths of folders, by folder
	searched bool
}

func (g *goFolders) testFiles(importPath string) []string {
	if g.modules == nil {
		g.modules = map[string]string{}
		for _, folder := range append(goWorkspace(g.job.dir), ".") {
			g.add(folder)
		}
	}
	for folder, prefix := range g.modules {
		if rest, ok := strings.CutPrefix(importPath+"/", prefix+"/"); ok {
			if files := g.testsIn(path.Join(folder, rest), importPath); len(files) > 0 {
				return files
			}
		}
	}
	if g.searched || g.isPackage(importPath) {
		return nil
	}
	// The command has gone into a module that the root does not list.
	g.searched = true
	for _, file := range g.job.testSources() {
		root, _ := goModule(filepath.Join(g.job.dir, path.Dir(file)))
		if folder := g.job.relative(root); filepath.IsLocal(folder) && g.modules[folder] == "" {
			g.add(folder)
		}
	}
	return g.testFiles(importPath)
}

func (g *goFolders) add(folder string) {
	_, g.modules[folder] = goModule(filepath.Join(g.job.dir, folder))
}

// isPackage reports whether the import path names a folder of the root's own module.
func (g *goFolders) isPackage(importPath string) bool {
	dir := filepath.Join(g.job.dir, strings.TrimPrefix(importPath, g.modules["."]))
	root, found := goModule(dir)
	return found == importPath && isFolder(dir) && len(root) <= len(g.job.dir)
}

func (g *goFolders) testsIn(folder, importPath string) (files []string) {
	dir := filepath.Join(g.job.dir, folder)
	if _, found := goModule(dir); found != importPath {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), "_test.go") {
			files = append(files, path.Join(folder, entry.Name()))
		}
	}
	return files
}

func goModKeys(_ Suite, text string) (map[string]any, error) {
	mod, err := modfile.Parse("go.mod", []byte(text), nil)
	if err != nil {
		return nil, err
	}
	keys := map[string]any{}
	for _, r := range mod.Replace {
		keys[r.Old.String()] = r.New.String()
	}
	return keys, nil
}
