package mockmodel

import "murmur8/internal/workload"

// LateFees is the feature of the demo.
func LateFees() Feature {
	const cli, library = "internal/cli/", "internal/library/"
	return Feature{
		Slug: workload.Slug, Request: workload.Request(), Project: workload.Project(), Files: workload.Files,
		Needs: map[string][]string{
			"alex": {
				".blueprint/*/SYSTEM_SPEC.md", ".business_context/*",
				cli + "cli.go", cli + "loans.go", library + "library.go", library + "loans.go", "internal/store/store.go",
			},
			"cass":  {".blueprint/*/*/FEATURE_SPEC.md"},
			"nigel": {".blueprint/*/*/story-*.md", cli + "cli.go", cli + "cli_test.go", library + "library.go", library + "loans.go", library + "library_test.go"},
			"codey": {"internal/*/*fees_test.go", "internal/money/money_test.go", cli + "cli.go", cli + "loans.go", library + "library.go", library + "loans.go"},
		},
		TestCommand: "go test ./...", Passed: "ok  \t",
		Report: "SUMMARY: Charge late fees, and take payments\n" +
			"CAUSE: There are no fees in " + library + "library.go, " + library + "loans.go, " + cli + "cli.go or " + cli + "loans.go. " +
			"The tests expect money.Cents, money.Parse, fees.Late, Member.Balance, Library.Pay and three errors.\n\n",
	}
}

// Workload is the script of a model that delivers LateFees.
func Workload(req Request) Turn { return LateFees().Script(req) }
