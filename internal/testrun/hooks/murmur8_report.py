"""A pytest plugin that writes one record a line."""

import json
import os
import time

import pytest


def pytest_configure(config):
    # Only the first pytest reports: not its xdist workers, nor one that a test starts.
    reports = os.environ.pop("MURMUR8_REPORTS", None)
    if reports:
        os.environ["PYTEST_PLUGINS"] = os.environ.get("PYTEST_PLUGINS", "").partition(",")[2]
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        for option in ("stepwise", "snapshot_update", "update_snapshots"):
            setattr(config.option, option, False)
        config.pluginmanager.register(Reporter(config, reports))


class Reporter:
    def __init__(self, config, reports):
        self.root = str(config.rootpath)
        self.only = set(os.environ["MURMUR8_ONLY"].splitlines())
        self.results = {}
        self.files = {}
        name = os.path.join(reports, "%d-%d" % (time.time_ns(), os.getpid()))
        self.out = open(name + ".json", "w", buffering=1)
        self.busy = name + ".busy"
        open(self.busy, "w").close()

    def write(self, nodeid, status, output):
        file, _, name = nodeid.partition("::")
        if len(output) > 8000:
            output = output[:4000] + "\n[...]\n" + output[-4000:]
        file = self.files.get(nodeid) or os.path.join(self.root, file)
        self.out.write(json.dumps({"file": file, "name": name, "status": status, "output": output}) + "\n")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector):
        outcome = yield
        if outcome.excinfo and outcome.excinfo[0] is SystemExit:  # it would end the whole session
            reason = "SystemExit: the module exited while it was imported"
            outcome.force_result(pytest.CollectReport(collector.nodeid, "failed", reason, []))

    def pytest_collectreport(self, report):
        if report.failed:
            self.write(report.nodeid.partition("::")[0], "failed", report.longreprtext)

    def pytest_collection_modifyitems(self, items):
        for item in items:
            self.files[item.nodeid] = str(getattr(item, "path", None) or item.fspath)
        if self.only:
            items[:] = [item for item in items if self.files[item.nodeid] in self.only]

    def pytest_runtest_logreport(self, report):
        if self.results.get(report.nodeid, ("",))[0] == "failed":
            return
        if report.failed:
            self.results[report.nodeid] = ("failed", report.longreprtext + "\n" + report.capstdout[-1000:])
        elif report.skipped or hasattr(report, "wasxfail"):
            self.results[report.nodeid] = ("skipped", "")
        elif report.when == "call":
            self.results[report.nodeid] = ("passed", "")

    def pytest_runtest_logfinish(self, nodeid):
        if nodeid in self.results:
            self.write(nodeid, *self.results.pop(nodeid))

    def pytest_unconfigure(self):
        self.out.close()
        os.remove(self.busy)
