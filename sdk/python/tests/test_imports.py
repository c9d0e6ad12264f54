import importlib.metadata
import pathlib
import sys
import tempfile
import unittest
from unittest import mock

from wasmtool._errors import explain
from wasmtool._imports import Archive, NativeFinder


class ImportsTest(unittest.TestCase):
    def setUp(self):
        self.directory = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch.dict(sys.modules))
        self.enterContext(mock.patch.object(sys, "path", [str(self.directory), *sys.path]))
        self.enterContext(mock.patch.object(sys, "meta_path", [*sys.meta_path[:-1], NativeFinder(), sys.meta_path[-1]]))

    def save(self, name, source=b""):
        (self.directory / name).parent.mkdir(exist_ok=True)
        (self.directory / name).write_bytes(source)

    def failure(self, module):
        try:
            importlib.import_module(module)
        except (ImportError, SyntaxError) as error:
            return explain(error).replace(f"{self.directory}/", "")
        self.fail(f"{module} was imported")

    def test_native_code_is_named_though_the_package_hides_the_cause(self):
        self.save("fast/_core.cpython-39-other.so")
        self.save("fast/__init__.py", b"try:\n    from ._core import add\nexcept ImportError:\n    raise ImportError('reinstall')\n")
        self.assertRegex(self.failure("fast"), r"(?s)at <module> \(fast/__init__.py:4\).*\nfast._core is native code")

    def test_a_directory_of_stubs_does_not_pass_for_native_code(self):
        self.save("stubbed.cpython-39-other.so")
        self.save("stubbed/__init__.pyi")
        self.assertIn("stubbed is native code", self.failure("stubbed"))

    def test_source_beside_native_code_is_used(self):
        self.save("both.cpython-39-other.so")
        self.save("both.py", b"slow = True")
        self.assertTrue(importlib.import_module("both").slow)

    def test_a_package_may_fall_back_from_native_code(self):
        self.save("either/_core.cpython-39-other.so")
        self.save("either/__init__.py", b"try:\n    from . import _core\nexcept ImportError:\n    slow = True\n")
        self.assertTrue(importlib.import_module("either").slow)

    def test_a_syntax_error_has_its_line(self):
        self.save("broken.py", b"\ndef (")
        self.assertIn("SyntaxError: invalid syntax\n    at broken.py:2\n", self.failure("broken"))

    def test_what_a_function_imports_is_imported_ahead(self):
        self.save("first.py", b"def run():\n    import second\n    import native\n")
        self.save("second.py", b"def run():\n    from third import word\n")
        self.save("third.py", b"word = 1")
        self.save("native.cpython-39-other.so")
        importlib.import_module("first")
        archive = Archive()
        archive.import_ahead(str(self.directory))
        sys.meta_path[:] = [archive]
        self.assertEqual(importlib.import_module("third").word, 1)
        self.assertIn("native is native code", self.failure("native"))

    def test_versions_and_entry_points_outlive_their_files(self):
        self.save("my_lib-1.2.dist-info/METADATA", b"Name: my-lib\nVersion: 1.2\n\nRead me.")
        self.save("my_lib-1.2.dist-info/entry_points.txt", b"[my.plugins]\ntables = my_lib.tables:Plugin\n")
        archive = Archive()
        archive.add(str(self.directory))
        sys.path.remove(str(self.directory))
        sys.meta_path.append(archive)
        self.assertEqual(importlib.metadata.version("My.Lib"), "1.2")
        self.assertEqual([point.value for point in importlib.metadata.entry_points(group="my.plugins")], ["my_lib.tables:Plugin"])

    def test_the_rest_of_a_used_package_outlives_its_files(self):
        self.save("used/__init__.py")
        self.save("used/later/__init__.py", b"from .part import word")
        self.save("used/later/part.py", b"\xef\xbb\xbfword = '\xc3\xa9'\r\n")
        self.save("unused.py")
        importlib.import_module("used")
        archive = Archive()
        archive.add(str(self.directory), only_used=True)
        sys.meta_path[:] = [archive]
        self.assertEqual(importlib.import_module("used.later").word, "é")
        self.assertIn("import it at the top", self.failure("unused"))
