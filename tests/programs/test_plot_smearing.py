"""quiver-plot keeps apart what differs in the smearing of its links, from any kind of file."""

import re
from pathlib import Path

import chroma_xml as cx
import h5py
import pytest
from programs import generate, invert
from test_plot_ensembles import ACTION, counts, heatbaths, measure

FAT_ACTION = ACTION.replace("/>", '><links type="STOUT" rho="1d-1" steps="2"/></action>')
THIN_AND_FAT = {"point": 2, "point, links stout 0.1 x2": 2}


def unstated(text):
    return re.sub(r"<SmearedLinks/>|<SmearedLinks>.*?</SmearedLinks>", "", text, flags=re.DOTALL)


def make_old(pattern):
    """As release 1.0.0 wrote them, whose spectra have the record of the sink's links."""

    def old(text):
        return re.sub(
            r"<LinkSmear>.*?<Config_info>|</Config_info>\s*</LinkSmear>", "", unstated(text), flags=re.DOTALL
        )

    for path in Path().glob(pattern):
        if path.suffix == ".xml":
            path.write_text(old(path.read_text()))
            continue
        with h5py.File(path, "r+") as file:
            attributes = file[f"{next(iter(file))}/1/0.5/point"].attrs
            for name in "first_record_xml", "second_record_xml":
                text = attributes[name]
                attributes[name] = old(text.decode() if isinstance(text, bytes) else text)


def test_smeared_actions_have_their_own_curve(capsys):
    measure("a", heatbaths("12"))
    measure("b", heatbaths("34"), FAT_ACTION)
    assert counts("*.h5") == counts("[ab].xml") == counts("[ab].*") == THIN_AND_FAT
    measure("c", heatbaths("56"), FAT_ACTION)
    make_old("[ab].*")
    assert counts("[ab].xml") == counts("[ab].*") == THIN_AND_FAT
    assert counts("[bc].*") == {"point": 4} and not capsys.readouterr().err
    assert counts("[ac].*.h5") == {"point, links unknown": 2, "point, links stout 0.1 x2": 2}
    assert "does not state how its links were smeared" in capsys.readouterr().err


def test_a_stored_propagator_keeps_its_smearing():
    for name, seeds, action in ("a", "12", ACTION), ("b", "34", FAT_ACTION):
        measure(name, heatbaths(seeds), action + '<output propagator="{cfg}.lime"/>')
    measure("again", heatbaths("1234"), '<propagator name="0.5" file="{cfg}.lime"/>', places=())
    assert counts("again.xml") == counts("again.*.h5") == THIN_AND_FAT


@pytest.mark.parametrize(
    ("step", "label"), [("action", "links"), ("source", "source links"), ("sink", "sink links")]
)
def test_each_step_of_a_chroma_job_may_name_smeared_links(step, label, capsys):
    for seed, links in enumerate([cx.GAUGE, "fat"]):
        gauge = dict.fromkeys(["action", "source", "sink"], cx.GAUGE) | {step: links}
        tasks = (
            cx.link_smear(cx.stout()),
            cx.source("SHELL", cx.gaussian(), at="0 0 0 0", gauge=gauge["source"]),
            cx.propagator(cx.clover(mass=0.5), gauge=gauge["action"]),
            cx.sink("SHELL", cx.gaussian(), gauge=gauge["sink"]),
            cx.spectrum(),
        )
        path = generate(f"{seed}.lime", "2 2 2 4", seed=seed)
        invert(cx.job(path, *tasks, lattice="2 2 2 4"), "-o", f"{seed}.xml")
    wanted = {"mass 0.5, shell to shell": 1, f"mass 0.5, shell to shell, {label} stout 0.1 x2 along xyz": 1}
    assert counts("?.xml") == wanted
    make_old("?.xml")
    assert counts("?.xml") == wanted and not capsys.readouterr().err
