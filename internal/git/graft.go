package git

import (
	"maps"
	"path"
	"strings"
)

// A folder holds a tree's lines, less their names, by name.
type folder map[string]string

const treeMode = "040000 tree "

// Graft returns base with these versions of files in it. It rewrites only
// the folders on their paths, so the size of the rest costs nothing.
func (r *Repo) Graft(base Tree, entries []Entry) (Tree, error) {
	if len(entries) == 0 {
		return base, nil
	}
	folders, err := r.foldersOf(base, entries)
	if err != nil {
		return "", err
	}
	for _, e := range entries {
		dir, name := path.Split(r.fromTop(e.Path))
		switch {
		case e.IsSubmodule():
			folders[dir][name] = e.Mode + " commit " + e.Blob
		case e.Exists():
			folders[dir][name] = e.Mode + " blob " + e.Blob
		case !strings.HasPrefix(folders[dir][name], treeMode):
			delete(folders[dir], name)
		}
	}
	for _, e := range entries {
		if name := r.fromTop(e.Path); e.Exists() && folders[name+"/"] != nil { // a file takes a folder's place
			maps.DeleteFunc(folders, func(dir string, _ folder) bool { return strings.HasPrefix(dir, name+"/") })
		}
	}
	return r.writeFolders(folders)
}

// foldersOf reads the folders that lead to the entries. Their keys end in a slash, except the top's, which is empty.
func (r *Repo) foldersOf(tree Tree, entries []Entry) (map[string]folder, error) {
	folders, args := map[string]folder{}, []string{"ls-tree", "-z", "-t", string(tree), "--"}
	for _, e := range entries {
		for dir := parentOf(r.fromTop(e.Path)); folders[dir] == nil; dir = parentOf(dir) {
			folders[dir], args = folder{}, append(args, "./"+dir)
		}
	}
	out, err := r.git(args...)
	for _, line := range splitZ(out) {
		object, name, _ := strings.Cut(line, "\t")
		folders[parentOf(name)][path.Base(name)] = object
	}
	return folders, err
}

func parentOf(name string) string {
	dir, _ := path.Split(strings.TrimSuffix(name, "/"))
	return dir
}

// writeFolders stores the folders level by level, deepest first, and returns the top.
func (r *Repo) writeFolders(folders map[string]folder) (Tree, error) {
	levels := map[int][]string{}
	for dir := range folders {
		levels[strings.Count(dir, "/")] = append(levels[strings.Count(dir, "/")], dir)
	}
	for depth := len(levels) - 1; ; depth-- {
		var batch strings.Builder
		for _, dir := range levels[depth] {
			for name, object := range folders[dir] {
				batch.WriteString(object + "\t" + name + "\x00")
			}
			batch.WriteByte(0)
		}
		out, err := r.feed(batch.String(), "mktree", "-z", "--batch", "--missing") // a partial clone lacks some objects
		if err != nil || depth == 0 {
			return Tree(out), err
		}
		for i, id := range strings.Fields(out) {
			dir := levels[depth][i]
			if parent, name := folders[parentOf(dir)], path.Base(dir); len(folders[dir]) > 0 {
				parent[name] = treeMode + id
			} else if strings.HasPrefix(parent[name], treeMode) {
				delete(parent, name)
			}
		}
	}
}
