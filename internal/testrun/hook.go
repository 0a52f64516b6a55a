package testrun

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The hooks run inside the test command. They make the runner write its results
// to $MURMUR8_REPORTS, and take all their input from the environment.
//
//go:embed hooks
var hooks embed.FS

// install copies a hook into the scratch folder and returns its path.
func (j *job) install(name string) (string, error) {
	content, err := hooks.ReadFile("hooks/" + name)
	if err != nil {
		return "", err
	}
	file := filepath.Join(j.scratch, name)
	return file, os.WriteFile(file, content, 0o600)
}

func (j *job) shims() string { return filepath.Join(j.scratch, "bin") }

// shim puts a script ahead of a program on PATH. The script runs with the shims
// off PATH, so it reaches the real program, and so do the tests.
func (j *job) shim(program, script string) error {
	const start = `#!/bin/sh
case $PATH in *"$MURMUR8_SHIMS":*) PATH=${PATH%%"$MURMUR8_SHIMS":*}${PATH#*"$MURMUR8_SHIMS":} ;; esac
`
	return os.WriteFile(filepath.Join(j.shims(), program), []byte(start+script), 0o700)
}

// intercept has a hook stand in for a program, also where the command line
// gives the program's path.
func (j *job) intercept(program string) error {
	for _, c := range j.cmd.calls {
		if c.source != fromLine || c.program() != program {
			continue
		}
		if word := c.unwrapped()[0]; filepath.IsAbs(word) {
			j.line = strings.ReplaceAll(j.line, word, program)
			j.path = append([]string{filepath.Dir(word)}, j.path...)
		}
	}
	script, err := hooks.ReadFile("hooks/" + program + ".sh")
	if err != nil {
		return err
	}
	return j.shim(program, string(script))
}

// prepend puts value at the front of a list in the environment, and keeps it
// there for the programs even if the command assigns the variable anew.
func (j *job) prepend(variable, value, separator string, programs ...string) error {
	ours := "MURMUR8_" + variable
	list := strings.TrimSuffix(value+separator+os.Getenv(variable), separator)
	j.env = append(j.env, ours+"="+value, variable+"="+list)
	if !j.cmd.sets(variable) {
		return nil
	}
	for _, c := range j.cmd.calls {
		if c.source == fromLine && len(c.assigns) > 0 && !strings.Contains(c.text, "$"+variable) {
			j.line = strings.Replace(j.line, c.text, strings.Replace(c.text, variable+"=", fmt.Sprintf(`%s="$%s%s"`, variable, ours, separator), 1), 1)
		}
	}
	for _, program := range programs {
		if findProgram(j.dir, program) == "" {
			continue
		}
		script := fmt.Sprintf(`case $%[1]s in *"$%[2]s"*) ;; *) export %[1]s="$%[2]s${%[1]s:+%[3]s}$%[1]s" ;; esac`+"\nexec %[4]s \"$@\"\n",
			variable, ours, separator, program)
		if err := j.shim(program, script); err != nil {
			return err
		}
	}
	return nil
}
