# RUN: %python %s
"""An entry is reused, or else rebuilt. It is never misread."""
import os
import shutil
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnx

import refops
from support import NAMES, Test, dense, equal, relu, whole

W, X = whole(1024, 512), whole(2, 1024, seed=1)
LOAD = f"""import refops
print(refops.load({str(NAMES)!r})([[1, 2]], [[0, 0]])["product"].sum())"""


def entries(folder="cache"):
    """A file that is written again has another time."""
    return {path: path.stat().st_mtime_ns for path in Path(folder).iterdir()}


class Cache(Test):
    def run_cached(self, w=W, **options):
        model = self.load(dense(w), cache="cache", **options)
        equal(model(X)["y"], relu(X @ w))
        return model

    def test_reused_mapped_and_private(self):
        self.run_cached()
        [entry] = before = entries()
        model = self.run_cached()
        self.assertEqual(entries(), before)
        self.assertIn(entry.name, Path("/proc/self/maps").read_text())
        for path in (entry, entry.parent):
            self.assertEqual(path.stat().st_mode & 0o077, 0)
        shutil.rmtree("cache")
        equal(model(X)["y"], relu(X @ W))

    def test_key_covers_options(self):
        ways = [{"threads": 1}, {"threads": 3}, {"size": {"batch": 2}},
                {"input_shape": [(2, 1024)]}, {"result": ["y", "sums"]},
                {"weights": "int8"}, {"compute": "int8"}]
        if os.uname().machine == "x86_64":
            ways += [{"cpu": "x86-64"}, {"cpu": "x86-64", "mattr": "+sse3"}]
        for count, options in enumerate(ways, 1):
            self.load(dense(W[:, :8]), cache="cache", **options)
            self.assertEqual(len(entries()), count, options)

    def test_key_covers_external_data(self):
        onnx.save(dense(W), "m.onnx", save_as_external_data=True,
                  location="m.data")
        equal(refops.load("m.onnx", cache="cache")(X)["y"], relu(X @ W))
        times = os.stat("m.data")
        Path("m.data").write_bytes((-W).tobytes())
        os.utime("m.data", ns=(times.st_atime_ns, times.st_mtime_ns))
        equal(refops.load("m.onnx", cache="cache")(X)["y"], relu(X @ -W))
        os.remove("m.data")
        with self.refuses("m.data"):
            refops.load("m.onnx", cache="cache")

    def test_messages_name_the_file_that_was_loaded(self):
        for name in ("first.onnx", "second.onnx"):
            onnx.save(dense(W), name)
            table = str(refops.load(name, cache="cache").profile(X))
        self.assertEqual(table.count("first.onnx"), 0)

    def test_damage(self):
        self.run_cached(-W)
        [other] = entries()
        self.run_cached()
        [entry] = entries().keys() - {other}
        good = entry.read_bytes()

        def flipped(at):
            return good[:at] + bytes([good[at] ^ 0x40]) + good[at:][1:]
        for bad in (b"", good[:9], good[:len(good) // 2], good[:-1],
                    good + b"\0", bytes(len(good)), other.read_bytes(),
                    *map(flipped, (3, W.nbytes - 1, -200, -10, -1))):
            entry.write_bytes(bad)
            self.run_cached()
            self.assertNotEqual(entry.read_bytes(), bad)

    def test_others_can_write_the_folder(self):
        self.run_cached()
        [entry] = before = entries()
        os.chmod("cache", 0o777)
        with self.assertWarnsRegex(RuntimeWarning, "other users can write"):
            models = self.run_cached(), self.run_cached(-W)
        self.assertNotIn(entry.name, Path("/proc/self/maps").read_text())
        self.assertEqual(entries(), before)
        del models

    def test_others_can_write_the_entry(self):
        self.run_cached()
        [entry] = entries()
        entry.chmod(0o666)
        self.run_cached()
        self.assertEqual(entry.stat().st_mode & 0o777, 0o600)

    def test_folder_cannot_be_made(self):
        Path("cache").touch()
        with self.assertWarnsRegex(RuntimeWarning, "is not used"):
            self.run_cached()
        self.assertEqual(self.python(LOAD, REFOPS_CACHE="cache/x"), "17.0")

    def test_no_room_for_the_entry(self):
        limit = "from resource import *; setrlimit(RLIMIT_FSIZE, (99, 99));"
        self.assertEqual(self.python(limit + LOAD, REFOPS_CACHE="cache"),
                         "17.0")
        self.assertEqual(entries(), {})

    def test_limit_drops_the_least_used(self):
        self.run_cached(cache_limit=1000)
        self.assertEqual(entries(), {})
        Path("cache/notes.txt").write_text("not ours")
        limit = W.nbytes * 5 // 2
        self.run_cached(cache_limit=limit)
        first = entries()
        for w in (-W, W, 2 * W):
            self.run_cached(w, cache_limit=limit)
        self.assertEqual(len(entries()), 3)
        self.assertLess(first.items(), entries().items())

    def test_leftovers_of_killed_writers_go(self):
        os.mkdir("cache", 0o700)
        Path("cache/unfinished-0-0.refops").write_bytes(b"half")
        self.run_cached()
        [entry] = entries()
        self.assertNotIn("unfinished", entry.name)

    def test_racing_writers(self):
        with ThreadPoolExecutor(4) as pool:
            printed = pool.map(
                lambda _: self.python(LOAD, REFOPS_CACHE="cache"), range(4))
            self.assertEqual(list(printed), ["17.0"] * 4)
        self.assertEqual(len(entries()), 1)

    def test_default_folder(self):
        unset = "import os; del os.environ['REFOPS_CACHE'];"
        self.python(unset + LOAD, HOME=os.getcwd(), XDG_CACHE_HOME="")
        self.assertEqual(len(entries(".cache/refops/compiled")), 1)
        self.python(unset + LOAD, XDG_CACHE_HOME=os.path.abspath("xdg"))
        self.assertEqual(len(entries("xdg/refops/compiled")), 1)


if __name__ == "__main__":
    unittest.main()
