// Package ci holds the workflows that `init --ci` writes.
package ci

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
	"murmur8/internal/scaffold"
)

//go:embed github
var files embed.FS

// projectLine is where a workflow names the project's folder in the repository.
const projectLine = `PROJECT: "."`

// InstallGitHub writes the workflows that the repository lacks. One that differs from ours is kept.
// The paths are from the top of the repository, which is the only place where GitHub looks.
func InstallGitHub(repo *git.Repo) (changes []scaffold.Change, err error) {
	project := path.Clean(repo.Prefix)
	if strings.Contains(project, "${{") {
		return nil, errors.New("GitHub would read ${{ in the name of this folder as an expression. Rename the folder")
	}
	err = fs.WalkDir(files, "github", func(source string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		template, _ := files.ReadFile(source) // embedded files always read
		name, content := "."+source, strings.Replace(string(template), projectLine, "PROJECT: "+strconv.Quote(project), 1)
		file := filepath.Join(repo.Top, name)
		if _, missing := os.Lstat(file); missing == nil {
			if current, _ := os.ReadFile(file); blueprint.Text(current) != content {
				changes = append(changes, scaffold.Change{Path: name, Action: scaffold.Kept, Advice: "It differs from this version's. To get that, delete it and run this again."})
			}
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		changes = append(changes, scaffold.Change{Path: name, Action: scaffold.Created})
		return renameio.WriteFile(file, []byte(content), 0o666)
	})
	return changes, err
}
