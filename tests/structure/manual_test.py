"""The manual's C++ is that of the examples, which are compiled and run. Its links lead somewhere."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def words(code):
    return " ".join(code.split())


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


class Manual(unittest.TestCase):
    def test_every_snippet_is_part_of_an_example(self):
        examples = words(" ".join(file.read_text() for file in (ROOT / "examples").glob("*.c[pu]*")))
        snippets = [code for page in PAGES for code in re.findall(r"```cpp\n(.*?)```", page.read_text(), re.DOTALL)]
        self.assertGreater(len(snippets), 4)
        paragraphs = [part for code in snippets for part in code.split("\n\n")]
        self.assertEqual([part for part in paragraphs if words(part) not in examples], [])

    def test_every_link_leads_to_a_file_and_a_heading(self):
        for page in PAGES:
            prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
            for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(page=page.name, path=path, anchor=anchor):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))


if __name__ == "__main__":
    unittest.main()
