# Stands in for go. GOFLAGS=-json would also reach go vet, which then always
# exits 0, and any go command that a test runs.
case "$1 $3" in "test "* | "-C test") ;; *) exec go "$@" ;; esac

# Until go test sees a marked line it takes any text for results. This prints
# one before the package's own code can print anything.
marker="-exec=/bin/sh -c 'printf \"\\026=== NAME  \\n\"; exec \"\$@\"' sh"
[ "$(pwd -P)" = "$MURMUR8_ROOT" ] || MURMUR8_ONLY=
set -f
IFS='
'
added=
for arg; do
	shift
	case $arg in
	-v | -v=* | --v | -test.v | -test.v=*) continue ;; # it would turn the marks off
	-C) MURMUR8_ONLY= ;;
	-exec | -exec=*) marker= ;;
	./...)
		set -- "$@" ${MURMUR8_ONLY:-./...}
		continue
		;;
	-args)
		set -- "$@" -json -failfast=false $marker $MURMUR8_SKIP
		added=yes
		;;
	esac
	set -- "$@" "$arg"
done
[ "$added" ] || set -- "$@" -json -failfast=false $marker $MURMUR8_SKIP
exec go "$@" >>"$MURMUR8_REPORTS/go.json"
