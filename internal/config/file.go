package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"murmur8/internal/statefile"
)

// File is one configuration file, .claude/<Name>-config.json.
type File struct {
	Name, Alias string
	About       string
	Example     string // arguments for "set"
	Keys        []Key
}

// Key is one row of a file's table.
type Key struct {
	Name, Alias string
	Help        string
	kind
	initial  string // the default, as one would type it
	optional bool   // has no default, and is stored only when set
	under    string // where in the file it is nested
}

// Setting is a key with its value, which is nil for an optional key not set.
type Setting struct {
	Key
	Value any
}

func (k Key) path() string { return k.under + k.Name }

// Default returns the key's setting when no file has it.
func (k Key) Default() Setting {
	if k.optional {
		return Setting{Key: k}
	}
	value, _ := k.parse(k.initial)
	return Setting{k, value}
}

// Parse checks a typed value.
func (k Key) Parse(text string) (Setting, error) {
	value, ok := k.parse(text)
	if !ok {
		return Setting{}, fmt.Errorf("invalid value %q: %s must be %s", text, k.Name, k.wants)
	}
	return Setting{k, value}, nil
}

// stored returns the key's value in a file, under either spelling.
func (k Key) stored(doc []byte) gjson.Result {
	value := gjson.GetBytes(doc, k.path())
	if !value.Exists() && k.Alias != "" {
		return gjson.GetBytes(doc, k.Alias)
	}
	return value
}

// Path returns where the file is in a project.
func (f File) Path(root string) string {
	return filepath.Join(root, ".claude", f.Name+"-config.json")
}

// Key finds a key by either spelling, in any letter case.
func (f File) Key(name string) (Key, error) {
	for _, k := range f.Keys {
		if name != "" && (strings.EqualFold(name, k.Name) || strings.EqualFold(name, k.Alias) || strings.EqualFold(name, k.path())) {
			return k, nil
		}
	}
	return Key{}, fmt.Errorf("unknown key %q. %s", name, f.ValidKeys())
}

// ValidKeys is a sentence for errors.
func (f File) ValidKeys() string {
	names := make([]string, len(f.Keys))
	for i, k := range f.Keys {
		names[i] = k.Name
	}
	return "Valid keys: " + strings.Join(names, ", ")
}

// Read returns every key's setting. An unknown key is only a warning, since
// another version of murmur8 may have written it.
func (f File) Read(root string) (settings []Setting, warnings []string, err error) {
	path := f.Path(root)
	doc, err := statefile.Bytes(path)
	if err == nil {
		err = checkObject(path, doc)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, k := range f.Keys {
		setting := k.Default()
		if stored := k.stored(doc); stored.Type != gjson.Null {
			var ok bool
			if setting.Value, ok = k.parse(stored.String()); !ok || k.textual && stored.Type != gjson.String {
				return nil, nil, fmt.Errorf("%s:%d: %s must be %s. Correct the file, or run: murmur8 %s-config reset %s",
					path, statefile.Line(doc, stored.Index), k.Name, k.wants, f.Name, k.Name)
			}
		}
		settings = append(settings, setting)
	}
	for _, name := range f.unknownKeys(gjson.ParseBytes(doc), "") {
		warnings = append(warnings, fmt.Sprintf("%s: unknown key %q has no effect. %s", path, name, f.ValidKeys()))
	}
	return settings, warnings, nil
}

func (f File) unknownKeys(object gjson.Result, prefix string) (names []string) {
	for key, value := range object.ForEach {
		name := prefix + key.Str
		switch {
		case value.IsObject() && slices.ContainsFunc(f.Keys, func(k Key) bool { return strings.HasPrefix(k.path(), name+".") }):
			names = append(names, f.unknownKeys(value, name+".")...)
		case !slices.ContainsFunc(f.Keys, func(k Key) bool { return name == k.path() || name == k.Alias }):
			names = append(names, name)
		}
	}
	return names
}

func checkObject(path string, doc []byte) error {
	if doc != nil && !gjson.ParseBytes(doc).IsObject() {
		return statefile.Invalid(path, doc, 0, errors.New("expected a JSON object"))
	}
	return nil
}

// Store writes one setting and leaves the rest. A new file also gets the defaults.
func (f File) Store(root string, s Setting) error {
	return statefile.Update(f.Path(root), func(doc []byte) (_ []byte, err error) {
		if doc == nil {
			doc, err = f.defaults()
		} else {
			err = checkObject(f.Path(root), doc)
		}
		if err != nil {
			return nil, err
		}
		return apply(doc, s)
	})
}

// Reset replaces the file with the defaults.
func (f File) Reset(root string) error {
	return statefile.Update(f.Path(root), func(doc []byte) ([]byte, error) {
		if err := checkObject(f.Path(root), doc); err != nil {
			return nil, err
		}
		return f.defaults()
	})
}

func (f File) defaults() ([]byte, error) {
	settings := make([]Setting, len(f.Keys))
	for i, k := range f.Keys {
		settings[i] = k.Default()
	}
	return JSON(settings)
}

// JSON returns the settings as their file would hold them.
func JSON(settings []Setting) ([]byte, error) {
	return apply([]byte("{}"), settings...)
}

func apply(doc []byte, settings ...Setting) (_ []byte, err error) {
	for _, s := range settings {
		if s.Value == nil {
			doc, err = sjson.DeleteBytes(doc, s.path())
		} else {
			doc, err = put(doc, s.path(), s.Value)
		}
		if err != nil {
			return nil, err
		}
	}
	return statefile.Marshal(json.RawMessage(doc))
}
