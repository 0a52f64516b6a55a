package git

import (
	"strings"
)

// Entries lists every file of a tree.
func (r *Repo) Entries(tree Tree) ([]Entry, error) {
	out, err := r.git("ls-tree", "-r", "-z", string(tree))
	var entries []Entry
	for _, line := range splitZ(out) {
		meta, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(meta)
		entries = append(entries, Entry{r.toProject(name), fields[0], fields[2]})
	}
	return entries, err
}

// IsSubmodule reports whether the entry stands for another repository.
func (e Entry) IsSubmodule() bool { return e.Mode == submoduleMode }

// ExportEntries writes files into dir, which stands for the top of the checkout.
func (r *Repo) ExportEntries(entries []Entry, dir string) error {
	return r.withTree("--empty", func(private *Repo) error {
		if err := private.setEntries(entries, 0); err != nil {
			return err
		}
		_, err := private.git("checkout-index", "--all", "--force", "--prefix="+dir+"/")
		return err
	})
}
