"""quiver-plot on domain-wall quarks."""

from pathlib import Path

import chroma_xml as cx
import numpy as np
import pytest
from chroma_xml import tags
from programs import generate, invert, report, run, short_job
from quiver_plot import command, residuals
from test_plot_fits import column, rows_of
from wall_jobs import MOBIUS, NEF, POINT, chroma_solve, correlators, job

LATTICE = "4 4 4 8"
LOOSE = 'tolerance="1e-7"'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It has the fields 1.lime and 2.lime, and the report short.xml of both."""
    path = tmp_path_factory.mktemp("walls")
    for seed in 1, 2:
        generate(path / f"{seed}.lime", LATTICE, seed=seed)
    (path / "job.xml").write_text(job(f"{path}/?.lime", solver=LOOSE).replace("gauge file", "gauge pattern"))
    run("invert", path / "job.xml", "-o", path / "short.xml")
    return path


def failure(capsys: pytest.CaptureFixture[str], *words: object) -> str:
    assert command.main([*map(str, words), "-o", "plot.svg"]) == 2
    return capsys.readouterr().err


def test_the_residual_mass_is_the_ratio_of_the_folded_means(folder, capsys):
    found = correlators(folder / "short.xml")
    pion, midpoint = found[..., [6, 7, 0, 1]] + found[..., [4, 3, 2, 1]]
    rows = rows_of("mres", folder / "short.xml", "--fit", 2, 4)
    assert column(rows, "x").tolist() == [1, 2, 3, 4]
    assert column(rows, "value") == pytest.approx(midpoint.sum(axis=0) / pion.sum(axis=0))
    assert column(rows, "error") == pytest.approx(abs(np.diff(midpoint / pion, axis=0)[0]) / 2)
    assert min(column(rows, "value")[1:]) < column(rows, "fit")[1] < max(column(rows, "value")[1:])
    assert "mass 0.3, point to point: 0." in capsys.readouterr().out


def test_chromas_dialect_gives_the_same_with_obsvp_or_without(folder):
    for seed in 1, 2:
        solve = chroma_solve(observes=seed == 1).replace("1e-11", "1e-7")
        invert(cx.job(folder / f"{seed}.lime", cx.source(), solve), "-o", f"{seed}.xml")
    wanted = column(rows_of("mres", folder / "short.xml"), "value")
    assert column(rows_of("mres", "1.xml", "2.xml"), "value") == pytest.approx(wanted, rel=1e-6)
    assert residuals.curve_of(report("1.xml").find(".//propagator"))[1][-1] <= 1e-7


def test_chromas_own_reports_have_the_record_in_pieces():
    source = tags(Source=tags(SourceType="POINT_SOURCE", j_decay=3, t_srce="0 0 0 1"))
    for n in 1, 2:
        entry = tags(
            Input=tags(Param=tags(FermionAction=NEF)),
            Source_record_info=tags(MakeSource=tags(PropSource=source)),
            DWF_QuarkProp4=tags(
                DWF_MidPoint_Pseudo=tags(mesprop=f"9 {n} 4 {n}"),
                DWF_Psuedo_Pseudo=tags(mesprop=f"{n} 10 20 10"),
            ),
        )
        Path(f"{n}.xml").write_text(tags(chroma=tags(propagator=entry)))
    assert column(rows_of("mres", "1.xml", "2.xml"), "value").tolist() == [0.15, 0.2]


def test_each_ls_has_its_curve_and_open_time_is_not_folded(folder):
    text = (folder / "short.xml").read_text()
    Path("other.xml").write_text(text.replace("<N5>4", "<N5>8").replace("1 1 1 -1", "1 1 1 0"))
    rows = rows_of("mres", folder / "short.xml", "other.xml")
    pion, midpoint = correlators("other.xml").sum(axis=1)
    assert [row["curve"].split(", ")[-1] for row in rows] == ["ls 4"] * 4 + ["ls 8"] * 5
    assert column(rows, "value")[4:] == pytest.approx((midpoint / pion)[4::-1])


def test_what_has_no_residual_mass_or_conserved_current_says_so(gauge, folder, capsys):
    invert(short_job(gauge), "-o", "clover.xml")
    assert "takes a solve for domain-wall quarks" in failure(capsys, "mres", "clover.xml")
    Path("across.xml").write_text((folder / "short.xml").read_text().replace("<j_decay>3", "<j_decay>2"))
    assert "with j_decay 2, a solve needs obsvP" in failure(capsys, "mres", "across.xml")

    three_point = '<three-point hadron="pion" separations="3" file="three.h5"/>'
    invert(job(gauge, MOBIUS, POINT + three_point, 'tolerance="1e-2"'))
    assert "no conserved current there" in failure(capsys, "ratio", "three.h5", "--current", "conserved")
    assert "give the report" in failure(capsys, "mres", "three.h5")
