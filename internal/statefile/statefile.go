// Package statefile reads and writes the JSON files in .claude/. Writes are
// atomic and locked, and a file that cannot be parsed is never overwritten.
package statefile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"github.com/tidwall/gjson"
)

// growthRoom lets a change append to a large file's bytes without copying them.
const growthRoom = 64 << 10

// Read decodes the file into a value. A missing or blank file is not found.
func Read(path string, into any) (found bool, err error) {
	data, err := Bytes(path)
	if data == nil {
		return false, err
	}
	err = json.Unmarshal(data, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return false, Invalid(path, data, int(wrong.Offset), fmt.Errorf("%s cannot be a JSON %s", cmp.Or(wrong.Field, "the file"), wrong.Value))
	} else if err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	return true, nil
}

// Bytes returns the file as valid JSON, or nil if it is missing or blank.
func Bytes(path string) ([]byte, error) { return Scan(path, func([]byte) {}) }

// Scan is Bytes for a large file. Read gets the bytes while they are being checked, so they may not be valid.
func Scan(path string, read func(data []byte)) ([]byte, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	buffer := bytes.NewBuffer(make([]byte, 0, info.Size()+growthRoom))
	if _, err := buffer.ReadFrom(f); err != nil {
		return nil, err
	}
	data := bytes.TrimPrefix(buffer.Bytes(), []byte("\uFEFF"))
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, nil
	}
	// gjson is the faster judge; encoding/json can say where the fault is.
	isValid := make(chan bool)
	go func() { isValid <- gjson.ValidBytes(data) }()
	if read(data); !<-isValid {
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(struct{}))); ok {
			return nil, Invalid(path, data, int(syntax.Offset)-1, explain(data, syntax))
		}
	}
	return data, nil
}

// explain names the slips that people and editors make most.
func explain(data []byte, syntax *json.SyntaxError) error {
	before, at := bytes.TrimSpace(data[:syntax.Offset-1]), data[syntax.Offset-1]
	switch {
	case len(before) == 0 && at >= 0xFE:
		return errors.New("it is saved as UTF-16, and JSON must be UTF-8")
	case at == '/':
		return errors.New("JSON allows no comments")
	case (at == '}' || at == ']') && bytes.HasSuffix(before, []byte(",")):
		return fmt.Errorf("JSON allows no comma before %c", at)
	}
	return syntax
}

// Invalid reports a fault at a byte offset in a file's data, by its line.
func Invalid(path string, data []byte, offset int, cause error) error {
	return fmt.Errorf("%s:%d: %w. The file is untouched: correct it, or move it away to start afresh", path, Line(data, offset), cause)
}

// Line returns the line that holds a byte offset, counting from 1.
func Line(data []byte, offset int) int {
	return 1 + bytes.Count(data[:offset], []byte("\n"))
}

// Update replaces the file with what change returns. Change gets valid JSON
// with LF line endings, which it may modify, or nil if there is none yet.
func Update(path string, change func(current []byte) ([]byte, error)) error {
	return Locked(path, func(path string) error { return update(path, change) })
}

// Locked lets edit change a file, by its real path, while no one else does.
//
// The lock is on the file's folder, so that no lock file is left in the
// project. Edit must therefore not update another file in that folder.
func Locked(path string, edit func(path string) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // a linked file stays linked
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock %s: %w", dir, err)
	}
	defer lock.Close()
	removeLeftovers(path)
	return edit(path)
}

func update(path string, change func(current []byte) ([]byte, error)) error {
	current, err := Bytes(path)
	if err != nil {
		return err
	}
	crlf, finalNewline := bytes.Contains(current, []byte("\r\n")), bytes.HasSuffix(current, []byte("\n"))
	if crlf {
		current = bytes.ReplaceAll(current, []byte("\r\n"), []byte("\n"))
	}
	next, err := change(current)
	if err != nil {
		return err
	}
	next = bytes.TrimSpace(next)
	if finalNewline {
		next = append(next, '\n')
	}
	if crlf {
		next = bytes.ReplaceAll(next, []byte("\n"), []byte("\r\n"))
	}
	return renameio.WriteFile(path, next, 0o666, renameio.WithTempDir(filepath.Dir(path)))
}

// removeLeftovers deletes the temporary files of killed writers, which
// renameio names ".<file><digits>". Under the lock, none can be in use.
func removeLeftovers(path string) {
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(filepath.Clean(dir))
	for _, entry := range entries {
		digits, ok := strings.CutPrefix(entry.Name(), "."+name)
		if ok && digits != "" && strings.Trim(digits, "0123456789") == "" {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // litter must not block a write
		}
	}
}

// Marshal encodes v as state files are written: two-space indent, text
// unescaped, no final newline. A json.RawMessage keeps its key order.
func Marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(v)
	return bytes.TrimSpace(out.Bytes()), err
}
