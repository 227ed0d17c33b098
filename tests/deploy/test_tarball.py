"""The tarball, where neither the checkout nor its toolchain can be seen."""

import tempfile
import unittest
from pathlib import Path

from https_site import HttpsSite
from support import INSTALLED, ROOT, run

# Takes the two folders to cover, and then a command.
HIDE = 'mount -t tmpfs none "$1"; mount -t tmpfs none "$2"; shift 2; exec "$@"'
HIDDEN = ("unshare", "--map-root-user", "--mount", "sh", "-ec", HIDE, "sh", str(INSTALLED), str(ROOT))


class TarballTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" déplacé")))
        (tarball,) = ROOT.glob("dist/*.tar.gz")
        run("tar", "--extract", "--strip-components=1", "--file", tarball, cwd=self.folder)
        self.version = tarball.name.split("-")[1]

    def test_it_reads_an_https_page_through_a_link(self) -> None:
        site = HttpsSite()
        self.addCleanup(site.close)
        (self.folder / "link").symlink_to("bin/browserd")
        self.assertEqual(run(*HIDDEN, "ls", "--almost-all", ROOT), "")
        self.assertIn(self.version, run(*HIDDEN, self.folder / "link", "--version", cwd=self.folder))
        self.assertIn("Grüße over https: 1.234,5", site.read_with(*HIDDEN, self.folder / "link"))

    def test_no_file_names_the_folder_that_it_was_built_in(self) -> None:
        files = (file for file in self.folder.rglob("*") if file.is_file())
        self.assertEqual([file for file in files if bytes(INSTALLED) in file.read_bytes()], [])

    def test_it_has_protos_that_compile_and_the_licences(self) -> None:
        protos = sorted(self.folder.glob("proto/browserd/v1/*.proto"))
        self.assertEqual(len(protos), len(list(ROOT.glob("proto/browserd/v1/*.proto"))))
        run(INSTALLED / "envs/default/bin/protoc", f"--proto_path={self.folder}/proto", "-o/dev/null", *protos)
        for name in ("libgrpc", "openssl", "icu", "libboost-headers", "valijson"):
            self.assertTrue(any((self.folder / "licenses" / name).iterdir()), name)

    def test_the_checksums_match(self) -> None:
        self.assertEqual(run("sha256sum", "--check", "SHA256SUMS", cwd=ROOT / "dist").count(": OK"), 2)
