"""The layout of the source, and what must agree across it."""

import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from programs import PROGRAMS, SOURCE, flags_in, run

LAYERS = re.findall(r"^\| `(\w+)/` \|", (SOURCE / "docs/architecture.md").read_text(), re.MULTILINE)


def code_in(folder):
    """The text of each source file under the folder, without its comments, by its path."""
    paths = [path for path in sorted((SOURCE / folder).rglob("*")) if path.suffix in (".c", ".h", ".cuh")]
    return {
        path.relative_to(SOURCE): re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL)
        for path in paths
    }


def headers_of(text):
    return re.findall(r'#\s*include "(.+)"', text)


def module_of(path):
    """A module is the files of one name, such as a .c and its .h."""
    return Path(path).with_suffix("")


def uses_among_modules(folder):
    """A module uses those whose headers it includes, and those that define functions which it declares."""
    code = code_in(folder)
    function = r"^(?!static|typedef)\w[\w *]*?\b(\w+)\([^;{]*"
    definers = {}
    for path, text in code.items():
        for name in re.findall(function + r"\)\n\{", text, re.MULTILINE):
            definers.setdefault(name, set()).add(module_of(path))
    uses = {module_of(path): set() for path in code}
    for path, text in code.items():
        used = set(map(module_of, headers_of(text)))
        is_public = path == Path("api/quiver.h")  # it declares the functions of all of api/
        for name in [] if is_public else re.findall(function + ";", text, re.MULTILINE):
            # Several definitions are alternatives behind an interface, of which a program links one.
            if len(definers.get(name, ())) == 1:
                used |= definers[name]
        uses[module_of(path)] |= used - {module_of(path)}
    return uses


@pytest.mark.parametrize("folder", LAYERS)
def test_a_folder_includes_only_those_above_it(folder):
    used = {
        name for text in code_in(folder).values() for name in re.findall(r'#\s*include "(\w+|\.\.)/', text)
    }
    assert folder in used and used <= set(LAYERS[: LAYERS.index(folder) + 1])


@pytest.mark.parametrize("folder", LAYERS)
def test_modules_form_no_circle(folder):
    TopologicalSorter(uses_among_modules(folder)).prepare()  # raises a CycleError that lists one


@pytest.mark.parametrize("folder", LAYERS)
def test_at_most_25_modules_stand_side_by_side(folder):
    counts = Counter(module.parent for module in set(map(module_of, code_in(folder))))
    assert max(counts.values()) <= 25, counts


def test_jobs_do_not_use_the_handles_of_the_interface():
    """Neither directly, nor through another header."""
    code = code_in("api") | code_in("job")
    reached = list(code_in("job"))
    for path in reached:  # which grows
        headers = set(map(Path, headers_of(code[path])))
        assert Path("api/handles.h") not in headers, path
        reached += (headers & code.keys()) - set(reached)
    assert Path("api/quiver.h") in reached


@pytest.mark.parametrize(
    "names",
    ["wilson|clover|coarse|fermion|dirac|spinor", "layout|stencil|lanes|parity", "(?-i:TARGET_)|cuda|gpu"],
    ids=["action", "layout", "target"],
)
def test_krylov_methods_name_no(names):
    """They see only linear maps, and the algebra of fields."""
    code = code_in("solvers/krylov")
    assert code
    for path, text in code.items():
        assert not re.findall(names, text, re.IGNORECASE), path


@pytest.mark.parametrize("folder", [*LAYERS, "tests/unit"])
def test_only_devices_ask_whether_a_target_is_cuda(folder):
    """The others ask device_is_gpu. They may only choose that target, by an assignment."""
    for path, text in code_in(folder).items():
        if path.parent != Path("lib/device"):
            assert "TARGET_CUDA" not in text.replace("target = TARGET_CUDA;", ""), path


def test_only_tasks_and_dialects_know_the_types_of_task():
    """The others ask a type for a property, or call a hook."""
    code = code_in("job") | code_in("apps")
    types = re.findall(r"^const struct task_type (\w+) =", "".join(code.values()), re.MULTILINE)
    assert "solve_type" in types
    ways_to_tell = [
        rf"\b({'|'.join(types)})\b",
        r"\b[A-Z_]+_TASK\b",
        r"(?<!node)(?<!child)(->|\.)type\s*[=!]=",  # but for the type of an XML node
        r"digest_number\s*[=!<>]|switch.*digest_number|cmp\(.*type->name",
    ]
    for path, text in code.items():
        if not str(path).startswith(("job/tasks/", "job/dialects/")):
            assert not re.search("|".join(ways_to_tell), text), path


def test_each_type_of_task_has_its_own_row_in_the_list():
    rows = re.findall(r"(\w+) = (\d+), +/\* (\S+) \*/", (SOURCE / "job/tasks/types.h").read_text())
    assert [int(number) for _, number, _ in rows] == list(range(len(rows)))
    found = [
        (name, path)
        for path, text in code_in("job").items()
        for name in re.findall(r"digest_number = (\w+)", text)
    ]
    assert sorted(found) == sorted((name, Path("job/tasks", file)) for name, _, file in rows)


def test_the_layers_are_all_of_the_code():
    built = set(re.findall(r"\b(\w+)/[\w/]+\.(?:c|am)\b", (SOURCE / "Makefile.am").read_text()))
    assert built - {"tests", "examples"} == set(LAYERS)


@pytest.mark.parametrize("host", ["chroma", "milc"])
def test_a_plug_in_uses_the_public_header_alone(host):
    text = "".join(path.read_text() for path in (SOURCE / "contrib" / host).glob("*.*"))
    assert "quiver.h" in text and not re.search(rf'#include ["<]({"|".join(LAYERS)})/(?!.*_io\.h)', text)


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_man_page_has_the_flags_of_its_program(program):
    page = (SOURCE / f"docs/man/{program}.1").read_text().replace("\\-", "-").replace("\\fP", " ")
    assert flags_in(page) == flags_in(run(program, "--help").stdout)


def test_the_man_page_of_the_library_has_an_entry_for_each_function():
    declared = re.findall(r"\b(qv_\w+)\(", code_in("api")[Path("api/quiver.h")])
    tags = re.findall(r"^\.TP\n(.*)", (SOURCE / "docs/man/quiver.3").read_text(), re.MULTILINE)
    assert "qv_solve" in declared
    assert sorted(re.findall(r"qv_\w+", " ".join(tags))) == sorted(declared)


def test_there_is_one_version():
    version = run("invert", "--version").stdout.split()[2]
    for name in "CITATION.cff", "python/quiver/__init__.py", "packaging/spack/package.py":
        assert re.search(rf"version_*\W+{re.escape(version)}\b", (SOURCE / name).read_text()), name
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
