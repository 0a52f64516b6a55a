package testrun

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func mavenRunner() runner {
	return runner{
		name:    "maven",
		command: "mvn test",
		matches: func(c call) bool { return c.hasMavenGoal("test package verify install") },
		prepare: prepareMaven,
		read:    readMaven,
		settings: func(s *Suite, cmd *command) {
			for _, module := range mavenModules(cmd.root) {
				s.Builds = append(s.Builds, path.Join("/", module, "target"))
			}
		},
		tests:    []string{"**/src/test/**"},
		steering: []string{"**/.mvn/**"},
		manifest: []string{"pom.xml"},
		commands: []string{"mvn test", "mvn compile"},
		naming: "Maven finds classes named *Test under src/test/java, in the package of the code that they test. " +
			"Put the id in the method's name: T-1.1 becomes t1_1_whatItChecks.",
	}
}

func (c call) hasMavenGoal(goals string) bool {
	return oneOf(c.program(), "mvn mvnw") && slices.ContainsFunc(c.args(), func(arg string) bool { return oneOf(arg, goals) })
}

// mavenModules lists the root and the modules that its POM leads to.
func mavenModules(root string) []string {
	modules := []string{"."}
	for i := 0; i < len(modules); i++ {
		var pom xmlElement
		_ = decodeXML(strings.NewReader(readText(root, path.Join(modules[i], "pom.xml"))), &pom) // Maven reports a broken one
		pom.walk(func(e xmlElement) {
			if module := path.Join(modules[i], e.text()); e.XMLName.Local == "module" && filepath.IsLocal(module) && !slices.Contains(modules, module) {
				modules = append(modules, module)
			}
		})
	}
	return modules
}

// prepareMaven passes properties through MAVEN_OPTS, which also reaches a wrapper.
func prepareMaven(j *job) error {
	for _, module := range mavenModules(j.dir) {
		j.reportGlobs = append(j.reportGlobs, path.Join(module, "target/{surefire,failsafe}-reports/TEST-*.xml"))
	}
	options := os.Getenv("MAVEN_OPTS") + " -Dsurefire.skipAfterFailureCount=0"
	// Later modules should run after a failure, but failing code must not be published.
	if !slices.ContainsFunc(j.cmd.calls, func(c call) bool { return c.hasMavenGoal("install deploy") }) {
		options += " -Dmaven.test.failure.ignore=true"
	}
	// Surefire would run any class that is named here, also one that a whole run passes by.
	usual := regexp.MustCompile(`(?:^|/)(Test\w*|\w*(?:Test|Tests|TestCase))\.\w+$`)
	var classes []string
	for _, file := range j.only {
		if m := usual.FindStringSubmatch(file); m != nil {
			classes = append(classes, m[1]+"*") // with its nested classes
		}
	}
	if len(classes) > 0 && len(classes) == len(j.only) {
		options += " -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false -Dtest=" + strings.Join(classes, ",")
	}
	j.env = append(j.env, "MAVEN_OPTS="+options)
	return nil
}

func readMaven(j *job) (Report, error) {
	var report Report
	j.readJUnit(&report)
	ran := map[string]bool{}
	for _, t := range report.Tests {
		if ran[t.File] = true; t.Status == Failed {
			report.ExitCode = 1
		}
	}
	broken, output, fault := javacErrors(j)
	if len(broken) == 0 {
		return report, nil
	}
	files := slices.DeleteFunc(j.heldFiles(slices.Collect(maps.Keys(broken))), func(file string) bool { return ran[file] })
	report.Unbuilt = blame(files, func(file string) bool { return broken[file] }, fault, output)
	return report, nil
}

// javacErrors returns the files that the compiler refused, each with whether it
// is a test that no feature could make compile.
func javacErrors(j *job) (broken map[string]bool, output string, anyFault bool) {
	ownMistake := regexp.MustCompile(`(' |identifier> |enum,? or record |enum )expected|illegal (start|character)|reached end of file|unclosed|not a statement|` +
		`should be declared in a file|is already defined|package org\.junit\S* does not exist|symbol: +(class Test|method assert\w+\(.*)\s*(\n|$)`)
	broken = map[string]bool{}
	for _, m := range regexp.MustCompile(`(?m)^\[ERROR\] (/.+?\.java):\[\d+,\d+\] (.*(?:\n(?:\[ERROR\])? +(?:symbol|location):.*)*)`).FindAllStringSubmatch(j.log.String(), -1) {
		file := j.relative(m[1])
		broken[file] = broken[file] || j.IsTest(file) && ownMistake.MatchString(m[2])
		anyFault = anyFault || broken[file]
		if text := strings.NewReplacer("[ERROR] ", "", j.dir+"/", "").Replace(m[0]) + "\n"; !strings.Contains(output, text) { // Maven prints each twice
			output += text
		}
	}
	return broken, output, anyFault
}

func pomKeys(_ Suite, text string) (map[string]any, error) {
	var pom xmlElement
	err := decodeXML(strings.NewReader(text), &pom)
	keys := map[string]any{}
	pom.walk(func(e xmlElement) {
		name := e.XMLName.Local
		if oneOf(e.child("artifactId").text(), "maven-surefire-plugin maven-failsafe-plugin") ||
			oneOf(name, "testSourceDirectory testExcludes testIncludes skipTests test groups excludedGroups argLine") ||
			strings.HasPrefix(name, "maven.test.") || strings.HasPrefix(name, "surefire.") {
			keys[fmt.Sprint(len(keys))] = strings.Join(strings.Fields(fmt.Sprint(e)), "")
		}
	})
	return keys, err
}
