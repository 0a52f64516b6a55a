package mockmodel

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// The methods here choose a call by the tools on offer, which differ by CLI and
// model. When no tool fits, they call Claude Code's, which the CLI then refuses.

// Offers reports whether the model may call a tool.
func (r Request) Offers(tool string) bool { return slices.Contains(r.Tools, tool) }

func (r Request) firstOffered(calls ...Call) Call {
	return calls[max(0, slices.IndexFunc(calls, func(call Call) bool { return r.Offers(call.Tool) }))]
}

// Shell runs a command.
func (r Request) Shell(command string) Call {
	return r.firstOffered(
		Call{"Bash", object{"command": command}},
		Call{"bash", object{"command": command, "description": "Run it"}},
		Call{"run_shell_command", object{"command": command}},
		Call{"exec_command", object{"cmd": command}},
		script(fmt.Sprintf("text((await tools.exec_command({cmd: %s, yield_time_ms: 30000})).output)", compact(command))),
	)
}

// Read reads a file.
func (r Request) Read(path string) Call {
	return r.firstOffered(
		Call{"Read", object{"file_path": path}},
		Call{"view", object{"path": path}},
		Call{"read_file", object{"file_path": path}},
		Call{"read", object{"filePath": path}},
		r.Shell("cat '"+path+"'"),
	)
}

// List names the files in a folder, whose path ends in a slash.
func (r Request) List(dir string) Call {
	return r.firstOffered(
		Call{"Glob", object{"pattern": dir + "*"}},
		Call{"glob", object{"pattern": dir + "*"}},
		r.Shell("ls './"+dir+"'"),
	)
}

// View looks at a picture.
func (r Request) View(path string) Call {
	if r.Offers("exec") {
		return script(fmt.Sprintf("image((await tools.view_image({path: %s})).image_url)", compact(path)))
	}
	return r.Read(path)
}

// Write writes a file whole. Copilot CLI cannot overwrite one, so it is told
// to replace the old content, which is "" for a new file.
func (r Request) Write(path, old, content string) Call {
	forCopilot := Call{"create", object{"path": path, "file_text": content}}
	if old != "" {
		forCopilot = Call{"edit", object{"path": path, "old_str": old, "new_str": content}}
	}
	added := "+" + strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
	patch := "*** Begin Patch\n*** Add File: " + path + "\n" + added + "\n*** End Patch"
	return r.firstOffered(
		Call{"Write", object{"file_path": path, "content": content}},
		Call{"write_file", object{"file_path": path, "content": content}},
		Call{"write", object{"filePath": path, "content": content}},
		forCopilot,
		script(fmt.Sprintf("text(await tools.apply_patch(%s))", compact(patch))),
		Call{"exec_command", object{"cmd": "apply_patch <<'PATCH'\n" + patch + "\nPATCH"}},
	)
}

// Delegate hands a prompt to a fresh subagent of Claude Code or Copilot CLI and
// waits for it. The subagent's requests come to the same script.
func (r Request) Delegate(prompt string) Call {
	kind := "general-purpose"
	if bytes.Contains(r.input, []byte("Does one task that murmur8 hands out")) { // the CLI lists our subagent
		kind = "murmur8"
	}
	return r.firstOffered(
		Call{"Agent", object{"description": "Do the task", "prompt": prompt, "subagent_type": kind, "run_in_background": false}},
		Call{"task", object{"description": "Do the task", "prompt": prompt, "agent_type": kind, "name": "worker", "mode": "sync"}},
	)
}

// script is a call of Codex's default model, which reaches its tools through JavaScript.
func script(source string) Call { return Call{"exec", object{freeform: source}} }
