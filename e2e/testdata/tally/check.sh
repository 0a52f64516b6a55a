# Runs the tests, and writes report.xml. A test may act first, through $WORK/suite.sh.
[ ! -f "$WORK/suite.sh" ] || . "$WORK/suite.sh"
status=0
check() {
	name=$1 outcome=
	shift
	"$@" || outcome='<failure/>' status=1
	echo "<testcase name=\"$name\" file=\"$file\">$outcome</testcase>"
}
{
	echo '<testsuite>'
	for file in test/*.test.sh; do . "./$file"; done
	echo '</testsuite>'
} >report.xml
exit $status
