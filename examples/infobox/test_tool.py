import json
import os
import unittest
from unittest import mock

from wasmtool.testing import call

import tool  # noqa: F401


class FactsTest(unittest.TestCase):
    @mock.patch.dict(os.environ, WIKI="https://wiki.example")
    def test_reads_the_rows(self):
        page = {"parse": {"title": "Oslo", "text": '<table class="infobox"><tr><th>Country</th><td>Norway</td></tr></table>'}}
        result = call("facts", {"title": "oslo"}, {"http.request": lambda _: {"status": 200, "body": json.dumps(page)}})
        self.assertEqual(result.output, {"title": "Oslo", "facts": {"Country": "Norway"}})
