"""The layout of the source, and what must agree across it."""

import re

import pytest
from programs import PROGRAMS, SOURCE, flags_in, run

LAYERS = re.findall(r"^\| `(\w+)/` \|", (SOURCE / "docs/architecture.md").read_text(), re.MULTILINE)


@pytest.mark.parametrize("folder", LAYERS)
def test_a_folder_includes_only_those_above_it(folder):
    files = [path for path in (SOURCE / folder).rglob("*") if path.suffix in (".c", ".h", ".cuh")]
    used = {name for path in files for name in re.findall(r'#\s*include "(\w+|\.\.)/', path.read_text())}
    assert folder in used and used <= set(LAYERS[: LAYERS.index(folder) + 1])


def test_the_layers_are_all_of_the_code():
    built = set(re.findall(r"\b(\w+)/[\w/]+\.(?:c|am)\b", (SOURCE / "Makefile.am").read_text()))
    assert built - {"tests", "examples"} == set(LAYERS)


def test_the_plug_in_uses_the_public_header_alone():
    text = "".join(path.read_text() for path in (SOURCE / "contrib/chroma").iterdir())
    assert "quiver.h" in text and not re.search(rf'#include ["<]({"|".join(LAYERS)})/(?!.*_io\.h)', text)


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_man_page_has_the_flags_of_its_program(program):
    page = (SOURCE / f"docs/man/{program}.1").read_text().replace("\\-", "-").replace("\\fP", " ")
    assert flags_in(page) == flags_in(run(program, "--help").stdout)


def test_there_is_one_version():
    version = run("invert", "--version").stdout.split()[2]
    for name in "CITATION.cff", "python/pyproject.toml", "packaging/spack/package.py":
        assert re.search(rf"version\W+{re.escape(version)}\b", (SOURCE / name).read_text()), name
    assert (SOURCE / f"tests/released/{version}.tar.gz").exists()


def test_links_in_the_manual_lead_somewhere():
    for page in SOURCE / "README.md", *(SOURCE / "docs").glob("*.md"):
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
                assert anchor in anchors, (page.name, name, anchor)
