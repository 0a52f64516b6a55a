package config

import (
	"strings"
	"testing"
)

func FuzzFile(f *testing.F) {
	for i, file := range Files() {
		defaults, _ := file.defaults()
		f.Add(uint8(i), string(defaults))
	}
	f.Fuzz(func(t *testing.T, which uint8, content string) {
		file := Files()[int(which)%len(Files())]
		root := projectWith(t, file, content)
		if _, err := Load(root); err != nil && !strings.Contains(err.Error(), file.Path(root)+":") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}

// What "set" accepts must not leave a file that cannot be loaded.
func FuzzSet(f *testing.F) {
	var keys [][2]int
	for i, file := range Files() {
		for j, key := range file.Keys {
			f.Add(uint8(len(keys)), key.initial)
			keys = append(keys, [2]int{i, j})
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		at := keys[int(which)%len(keys)]
		file := Files()[at[0]]
		setting, err := file.Keys[at[1]].Parse(text)
		if err != nil {
			return
		}
		doc, err := JSON([]Setting{setting})
		if err == nil {
			_, err = Load(projectWith(t, file, string(doc)))
		}
		if err != nil {
			t.Errorf("%s = %q: %v", setting.Name, text, err)
		}
	})
}
