"""The manual's examples, on a small field."""

import re
import shutil
from pathlib import Path

import pytest
from programs import SOURCE, generate, invert
from test_python import LIBRARY, python

needs_library = pytest.mark.skipif(not LIBRARY.exists(), reason="this build has no shared library")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (SOURCE / page).read_text(), re.M | re.S)


def whole_jobs():
    pages = ["README.md", *(f"docs/{each.name}" for each in sorted((SOURCE / "docs").glob("*.md")))]
    found = [(page, text) for page in pages for text in blocks(page, "xml") if text.startswith("<invert")]
    return [pytest.param(text, id=page) for page, text in found]


@pytest.fixture(scope="module")
def long_gauge(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("gauge") / "links.lime", "12 12 12 24", sweeps=0)


@pytest.mark.parametrize("job", whole_jobs())
def test_each_job_passes_its_dry_run(long_gauge, job):
    for name in "cfg.lime", "cfg.nersc", "cfg1.milc":
        Path(name).symlink_to(long_gauge)
    invert(job, "--dry-run", "-o", "report.xml")


@needs_library
@pytest.mark.parametrize("page", ["python.md", "python-arrays.md"])
def test_a_page_of_python_runs_from_top_to_bottom(gauge, page):
    shutil.copy(gauge, "cfg.lime")
    assert python("-c", "".join(blocks(f"docs/{page}", "python"))).stdout


@needs_library
def test_the_tutorial_gives_one_ratio_in_xml_and_in_python():
    (job,), (script,) = blocks("docs/tutorial.md", "xml"), blocks("docs/tutorial.md", "python")
    assert job in (SOURCE / "inputs/form-factor.xml").read_text()
    for seed in 1, 2:
        generate(f"cfg{seed}.lime", "4 4 4 12", seed=seed)
    invert(job)
    flags = ["--current", "conserved", "--momentum", "1", "0", "0", "-o", "ratio.png", "--csv", "ratio.csv"]
    python(SOURCE / "python/quiver-plot", "ratio", "3pt.cfg1.h5", "3pt.cfg2.h5", *flags)
    (middle,) = re.findall(r'separation 6",0(?:\.0)?,([^,]+)', Path("ratio.csv").read_text())
    assert float(python("-c", script).stdout) == pytest.approx(float(middle), rel=1e-6)
