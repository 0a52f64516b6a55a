package testrun

import (
	"os"
	"strings"
	"testing"

	"murmur8/internal/config"
)

func TestTypeScriptCompiledFirst(t *testing.T) {
	t.Parallel()
	dir := project(t, `-- package.json --
{"scripts": {"pretest": "tsc", "test": "mocha dist/test"}}
-- tsconfig.json --
{"compilerOptions": {"outDir": "dist", "rootDir": ".", "module": "nodenext", "types": [], "lib": ["es5"]}}
-- globals.d.ts --
declare function it(title: string, body: () => void): void;
-- src/lib.ts --
export const total = 1;
-- test/old.test.ts --
it('old', () => {});
`)
	install(t, dir, "tsc")
	install(t, dir, "mocha")
	with := func(test string) Report {
		write(t, dir, "-- test/a.test.ts --\n"+test)
		return run(t, dir, config.Stack{TestCommand: "npm test"}, "test/a.test.ts")
	}
	expect(t, with("import { fee } from '../src/lib'; it('T-1.1', () => fee);"), "unbuilt test/a.test.ts")
	expect(t, with("it('T-1.1', () => {"), "fault test/a.test.ts")
	expect(t, with("it('T-1.1', () => total);"), "fault test/a.test.ts")
	expect(t, with("import { total } from '../src/lib'; it('T-1.1', () => total);"), "passed test/a.test.ts T-1.1", "passed test/old.test.ts old")
}

func TestTypeScriptUnderVitest(t *testing.T) {
	t.Parallel()
	dir := project(t, `-- a.test.ts --
import { test } from 'vitest'; test('T-1.1', (): void => {});
-- missing.test.ts --
import './fees';
-- syntax.test.ts --
const a: = 1;
`)
	install(t, dir, "vitest")
	expect(t, run(t, dir, config.Stack{TestCommand: "vitest"}), "passed a.test.ts T-1.1", "unbuilt missing.test.ts", "fault syntax.test.ts")
}

func TestMavenRunsOneClass(t *testing.T) {
	t.Parallel()
	dir := project(t, readText("testdata", "maven.txtar"))
	install(t, dir, "maven")
	const file = "fees/src/test/java/shop/FeeTest.java"
	test := readText(dir, file)
	write(t, dir, "-- "+file+" --\n"+strings.Replace(test, "Fee();", "Fee()", 1))
	expect(t, run(t, dir, config.Stack{}, file), "fault "+file)
	write(t, dir, "-- "+file+" --\n"+test+"-- fees/src/main/java/shop/Fee.java --\npackage shop; class Fee {}")
	expect(t, run(t, dir, config.Stack{}, file), "passed "+file+" shop.FeeTest > charges")
}

func TestInlineRustTestsAreLocked(t *testing.T) {
	t.Parallel()
	const source = `fn fee<'a>(s: &'a str) -> char { /* #[cfg(test)] /* */ */ '}' }
#[cfg(not(test))] const RATE: u8 = 1;
struct Cart { #[cfg(test)] seen: u8, total: u8 }
#[cfg(all(unix, test))] fn helper<A, B>() { first() }
#[cfg(test)]
mod tests {
    const TEXT: &str = r#"}"}"#; // }
    #[test] fn adds() { assert_eq!(fee("a b\"}"), '\''); }
}
fn after() { one() }
#[tokio::test(flavor = "x")] async fn bare() { second() }
`
	single := Suite{Runner: "cargo test"}
	for file, suite := range map[string]Suite{"src/lib.rs": single, "core/src/lib.rs": {Parts: []Part{{Dir: "core", Suite: single}}}} {
		for _, c := range []struct {
			old, now string
			locked   bool
		}{
			{"'}' }", "'{' }", false}, {"= 1;", "= 2;", false}, {"total: u8", "total: u16", false}, {"one()", "two()", false},
			{"\n", "\r\n\r\n", false}, {`'\'');`, "\n'\\'',\n); // why\n", false},
			{"fn after", "#[cfg(test)] mod more {} fn after", false}, {"mod tests {", "mod tests { #[test] #[should_panic] fn more() { x() }", false},
			{"mod tests {", "mod tests { #[test] fn fee() {}", true}, {"mod tests {", "mod tests { fn more() {}", true},
			{"seen: u8", "seen: u16", true}, {"first()", "", true}, {"a b", "a  b", true}, {"#[test]", "#[test] #[ignore]", true},
			{"assert_eq", "assert_ne", true}, {"second()", "", true}, {source, "", true},
		} {
			changed := []byte(strings.ReplaceAll(source, c.old, c.now))
			if !suite.MayHoldTests(file) || AltersInlineTests([]byte(source), changed) != c.locked {
				t.Errorf("%s: %+v", file, c)
			}
		}
	}
}

func TestTestsSeeNoArgumentsOrColourSettingsOfOurs(t *testing.T) {
	t.Parallel()
	for _, runner := range []string{"jest", "mocha"} {
		dir := project(t, `-- package.json --
{}
-- .mocharc.cjs --
const named = process.argv.slice(2).filter((arg) => !arg.startsWith('-'));
module.exports = { spec: named.length > 0 ? named : 'test/*.js' };
-- test/a.test.js --
it('plain', () => require('node:assert').equal([...process.argv.slice(2), process.env.NO_COLOR, process.env.FORCE_COLOR].join(''), "`+
			os.Getenv("NO_COLOR")+os.Getenv("FORCE_COLOR")+`"));`)
		install(t, dir, runner)
		expect(t, run(t, dir, config.Stack{TestCommand: runner}), "passed test/a.test.js plain")
	}
}
