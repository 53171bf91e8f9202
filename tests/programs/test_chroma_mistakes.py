"""Misspelt and unread tags of Chroma jobs, and the message for what cannot run."""

import chroma_xml as cx
import pytest
from chroma_xml import tags
from programs import invert, refusal

ANISOTROPY = tags(AnisoParam=tags(anisoP=True, t_dir=3, xi_0=2, nu=0.9))
SIGNS = tags(boundary="1 1 1 -1")
STATE = tags(FermState=tags(Name="STOUT_FERM_STATE", rho=0.1, n_smear=1, orthog_dir=3) + SIGNS)
SHELL = cx.source("SHELL", cx.gaussian(cx.stout()))
ZOLOTAREV = tags(FermAct="ZOLO_NEF", Mass=0.1, OverMass=1.8, N5=8) + SIGNS


def whole_job(gauge):
    action = tags(FermAct="WILSON", Mass=0.5) + ANISOTROPY + STATE
    text = cx.job(gauge, SHELL, cx.propagator(action), cx.sink(), cx.spectrum())
    return text.replace("</Cfg>", tags(reunit=True) + "</Cfg>")


def renamed(text, old, new):
    assert f"<{old}>" in text
    return text.replace(f"<{old}>", f"<{new}>").replace(f"</{old}>", f"</{new}>")


def warnings(text):
    return invert(text, "--dry-run", "--backend", "scalar").stderr


@pytest.mark.parametrize(
    ("tag", "slip"),
    [
        ("AnisoParam", "AnisoParams"),
        ("AnisoParam", "Aniso"),
        ("nu", "Nu"),
        ("FermState", "Fermstate"),
        ("orthog_dir", "ortho_dir"),
        ("LinkSmearing", "LinkSmaering"),
        ("reunit", "Reunit"),
        ("elem", "Elem"),
    ],
)
def test_a_near_miss_is_refused(gauge, tag, slip):
    message = refusal(renamed(whole_job(gauge), tag, slip))
    assert f"<{slip}>: did you mean <{tag}>?" in message and ";" not in message


def test_a_misspelt_pair_of_sinks_is_refused(gauge):
    text = whole_job(gauge).replace("<sink_pairs>", "<sink_pairs><elme/>")
    assert "job.xml:5: Chroma would ignore <elme>" in refusal(text)


def test_a_block_that_is_renamed_on_purpose_gets_a_warning(gauge):
    for tag, off in ("LinkSmearing", "noLinkSmearing"), ("AnisoParam", "AnisoParamOff"), ("elem", "xelem"):
        assert f"<{off}>" in warnings(renamed(whole_job(gauge), tag, off))


def test_all_unread_tags_of_a_task_are_in_one_warning(gauge):
    action = cx.clover() + tags(Stabilized=True, H=0.1)
    tasks = cx.source(extra=cx.gaussian()), cx.propagator(action), cx.sink("WALL", tags(t_sink=3))
    assert [line.split(": ", 3)[1::2] for line in warnings(cx.job(gauge, *tasks)).splitlines()] == [
        ["job.xml:2", "<SmearingParam> in <Source>"],
        ["job.xml:3", "<Stabilized> in <FermionAction>, <H> in <FermionAction>"],
        ["job.xml:4", "<t_sink> in <Sink>"],
    ]


def test_tags_that_chroma_reads_or_that_say_nothing_get_no_warning(gauge):
    isotropic = tags(u0=1, AnisoParam=tags(anisoP=False, t_dir=3, xi_0=1, nu=1), annotation="light")
    unmoved = tags(Displacement=tags(version=1, DisplacementType="NONE"), LinkSmearing=cx.ape())
    assert not warnings(whole_job(gauge))
    assert not warnings(cx.job(gauge, cx.source(extra=unmoved), cx.propagator(cx.clover() + isotropic)))


@pytest.mark.parametrize("ranks", [1, 2])
def test_one_run_names_all_that_cannot_run(gauge, ranks):
    glueballs = cx.task("GLUEBALL_OPS", None, {})
    hex_links = cx.propagator(cx.clover(state=tags(Name="HEX_FERM_STATE")))
    tasks = glueballs, cx.source("SF_WALL"), hex_links.replace("BICGSTAB_", "OPT_EIG_CG_"), glueballs
    *blockers, advice = refusal(cx.job(gauge, *tasks), ranks=ranks).split("error: ")[1].split("; ")
    assert blockers == [
        "job.xml:2: the task GLUEBALL_OPS is not supported",
        "job.xml:3: <SourceType> SF_WALL_SOURCE is not supported",
        "job.xml:4: <Name> HEX_FERM_STATE is not supported",
        "job.xml:4: <invType> OPT_EIG_CG_INVERTER is not supported",
    ]
    assert "plug-in" in advice


def test_blockers_beyond_one_line_become_warnings(gauge):
    names = [f"TASK_{n}_OF_ANOTHER_PROGRAM" for n in range(40)]
    printed = invert(cx.job(gauge, *(cx.task(name, None, {}) for name in names)), status=2).stderr
    assert printed.count("error:") == 1 and all(printed.count(name) == 1 for name in names)


@pytest.mark.parametrize(
    ("tasks", "cause"),
    [
        ([cx.source(), cx.propagator(ZOLOTAREV)], "<FermAct> ZOLO_NEF is not supported"),
        ([cx.source(), cx.propagator(ZOLOTAREV), cx.task("MRES", None, {})], "MRES is not supported"),
        ([cx.task("WILSLP", None, {})], "WILSLP is not supported"),
        ([cx.source().replace("MAKE_SOURCE", "MAKE_SORUCE"), cx.propagator()], 'did you mean "MAKE_SOURCE"?'),
        ([cx.source(), cx.propagator(cx.clover().replace("CLOVER", "Clover"))], 'did you mean "CLOVER"?'),
        ([cx.source(), cx.propagator(spins="ALL")], "FULL"),
        ([cx.source().replace("t_srce", "t_src"), cx.propagator()], "lacks <t_srce>, but has <t_src>"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_plug_in_is_not_offered_where_it_would_not_help(gauge, tasks, cause):
    message = refusal(cx.job(gauge, *tasks))
    assert cause in message and "plug-in" not in message


@pytest.mark.parametrize(
    ("before", "stray", "cause"),
    [
        ("<nrow>", cx.plaquette(), "a task within <Param>"),
        ("<Cfg>", cx.plaquette(), "a task within <chroma>"),
        ("<NamedObject>", cx.plaquette(), "a task within <elem>"),
        ("</NamedObject>", cx.plaquette(), "a task within <NamedObject>"),
        ("<NamedObject>", ANISOTROPY, "<AnisoParam> beside <Param>"),
    ],
)
def test_what_stands_in_the_wrong_place_is_refused(gauge, before, stray, cause):
    assert f"Chroma would ignore {cause}" in refusal(whole_job(gauge).replace(before, stray + before, 1))


@pytest.mark.parametrize(
    ("before", "stray", "words"),
    [
        ("<NamedObject>", tags(Mass=1), "<Mass> in <elem>"),
        ("<invType>", ANISOTROPY, "<AnisoParam> in <InvertParam>"),
        ("<nrow>", ANISOTROPY, "<AnisoParam> in <Param>"),
        ("<Cfg>", tags(InlineMeasurements=cx.plaquette()), "<InlineMeasurements> in <chroma>"),
    ],
)
def test_other_strays_get_a_warning(gauge, before, stray, words):
    assert not warnings(whole_job(gauge))
    assert words in warnings(whole_job(gauge).replace(before, stray + before, 1))
