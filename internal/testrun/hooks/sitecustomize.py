"""Has unittest write one record a line. Python imports this module as it starts."""

import importlib.machinery
import importlib.util
import json
import os
import re
import sys
import time
import unittest

plain_run = unittest.TextTestRunner.run


def run(runner, suite):
    # Only the first runner reports, not one that a test starts.
    reports = os.environ.pop("MURMUR8_REPORTS", None)
    if not reports:
        return plain_run(runner, suite)
    only = set(os.environ["MURMUR8_ONLY"].splitlines())
    if only:
        suite = unittest.TestSuite(test for test in flatten(suite) if is_unloaded(test) or file_of(test) in only)
    name = os.path.join(reports, "%d-%d.json" % (time.time_ns(), os.getpid()))
    with open(name, "w", buffering=1) as out:
        runner.failfast = False
        runner.resultclass = recording(runner.resultclass, out, list(flatten(suite)))
        return plain_run(runner, suite)


def flatten(suite):
    for test in suite:
        if isinstance(test, unittest.BaseTestSuite):
            yield from flatten(test)
        else:
            yield test


def is_unloaded(test):
    return type(test).__name__ == "_FailedTest"


def file_of(test):
    doctest = getattr(test, "_dt_test", None)
    module = sys.modules.get(type(test).__module__)
    return os.path.realpath(getattr(doctest, "filename", None) or getattr(module, "__file__", None) or "")


def unloaded_files(output):
    """The file that the loader was importing, or each test file of such a package."""
    library = os.path.dirname(unittest.__file__)
    files = [file for file in re.findall(r'File "([^"<]+)"', output) if not file.startswith(library)]
    if files and os.path.basename(files[0]) == "__init__.py":
        walk = os.walk(os.path.dirname(files[0]))
        return [os.path.join(top, name) for top, _, names in walk for name in names if re.fullmatch(r"test.*\.py", name)]
    return files[:1]


def recording(base, out, planned):
    results = {}

    def write(file, name, status, output):
        if len(output) > 8000:
            output = output[:4000] + "\n[...]\n" + output[-4000:]
        out.write(json.dumps({"file": file, "name": name, "status": status, "output": output}) + "\n")

    def report(test, status, output):
        if is_unloaded(test):
            for file in unloaded_files(output):
                write(os.path.realpath(file), "", status, output)
        elif type(test).__module__ != "unittest.loader":  # its stand-in for a skipped module
            write(file_of(test), test.id().replace(type(test).__module__ + ".", "", 1), status, output)

    def note(test, status, output=""):
        if not isinstance(test, unittest.TestCase):  # such as "setUpClass (tests.test_a.Cart)"
            owner = test.id().partition("(")[2].rstrip(")") + "."
            for member in planned:
                if member.id().startswith(owner):
                    report(member, status, output)
        elif results.get(id(test), ("",))[0] != "failed":
            results[id(test)] = (status, output)

    class Recording(base):
        def addSuccess(self, test):
            super().addSuccess(test)
            note(test, "passed")

        def addError(self, test, err):
            super().addError(test, err)
            note(test, "failed", self._exc_info_to_string(err, test))

        def addFailure(self, test, err):
            super().addFailure(test, err)
            note(test, "failed", self._exc_info_to_string(err, test))

        def addSubTest(self, test, subtest, err):
            super().addSubTest(test, subtest, err)
            if err:
                note(test, "failed", "%s\n%s" % (subtest, self._exc_info_to_string(err, test)))

        def addSkip(self, test, reason):
            super().addSkip(test, reason)
            note(getattr(test, "test_case", test), "skipped")

        def addExpectedFailure(self, test, err):
            super().addExpectedFailure(test, err)
            note(test, "skipped")

        def addUnexpectedSuccess(self, test):
            super().addUnexpectedSuccess(test)
            note(test, "failed", "It passed, but is marked as an expected failure.")

        def stopTest(self, test):
            super().stopTest(test)
            if id(test) in results:
                report(test, *results.pop(id(test)))

    return Recording


def load_hidden():
    """Runs the sitecustomize that this one stands in front of."""
    others = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


unittest.TextTestRunner.run = run
load_hidden()
