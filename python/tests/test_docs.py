"""The manual: its Python examples run and print what they say, and its links lead somewhere."""

import doctest
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A comment after a call of `print` is a line of its output.
PRINTED = re.compile(r"^ *print\(.*\)  # (.*)$", re.MULTILINE)


def read(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    """Each Python block, with the number of lines before it."""
    text = read(page)
    blocks = (block for block in BLOCK.finditer(text) if block[1] == "python")
    return [(text.count("\n", 0, block.start(2)), block[2]) for block in blocks]


def prose(page):
    return BLOCK.sub("", read(page))


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-").lower() for heading in headings}


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_of_a_page_run_in_order(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": page.stem}
    for line, code in examples(page):
        if code.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), line)
            results = doctest.DocTestRunner(verbose=False).run(test, clear_globs=False)
            assert not results.failed, capsys.readouterr().out
            names |= test.globs
        else:
            # The blank lines make a traceback point into the page.
            exec(compile("\n" * line + code, page, "exec"), names)  # noqa: S102
            output = capsys.readouterr().out.splitlines()
            for promised in PRINTED.findall(code):
                assert promised in output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_to_files_and_headings(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
