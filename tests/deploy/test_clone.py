"""tools/run in the clone that tools/check-deploy has made."""

import os
import unittest

from https_site import HttpsSite


class CloneTest(unittest.TestCase):
    def test_it_reads_an_https_page_from_another_folder(self) -> None:
        site = HttpsSite()
        self.addCleanup(site.close)
        self.assertIn("Grüße over https: 1.234,5", site.read_with(f"{os.environ['CLONE']}/tools/run"))
