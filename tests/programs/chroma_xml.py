"""Writes the tasks of Chroma jobs."""

GAUGE = "default_gauge_field"


def tags(**values):
    """Elements in the order given; those that are None are left out."""
    return "".join(
        f"<{name}>{str(value).lower() if isinstance(value, bool) else value}</{name}>"
        for name, value in values.items()
        if value is not None
    )


def listed(*items):
    return "".join(tags(elem=each) for each in items)


def task(name, parameters, names, **more):
    return tags(elem=tags(Name=name, Frequency=1, Param=parameters, NamedObject=tags(**names), **more)) + "\n"


def job(gauge, *tasks, root="chroma", lattice="4 4 4 8"):
    parameters = tags(InlineMeasurements="\n" + "".join(tasks), nrow=lattice)
    return tags(**{root: tags(Param=parameters, Cfg=tags(cfg_type="SZINQIO", cfg_file=gauge))})


def hyp(no_smear_dir=-1, steps=1):
    alphas = tags(alpha1=0.75, alpha2=0.6, alpha3=0.3, BlkMax=100, BlkAccu=1e-5)
    return tags(version=5, LinkSmearingType="HYP_SMEAR", num_smear=steps, no_smear_dir=no_smear_dir) + alphas


def stout(directions="1 1 1 0"):
    return tags(
        version=3,
        LinkSmearingType="STOUT_SMEAR",
        link_smear_fact=0.1,
        link_smear_num=2,
        smear_dirs=directions,
    )


def ape():
    return tags(LinkSmearingType="APE_SMEAR", link_smear_fact=2.5, link_smear_num=2, no_smear_dir=3)


def gaussian(links=None, width=1.5, steps=4, no_smear_dir=3):
    smearing = tags(
        wvf_kind="GAUGE_INV_GAUSSIAN", wvf_param=width, wvfIntPar=steps, no_smear_dir=no_smear_dir
    )
    return tags(SmearingParam=smearing, LinkSmearing=links)


def link_smear(smearing, name="fat", gauge=GAUGE):
    return task("LINK_SMEAR", smearing, {"gauge_id": gauge, "linksmear_id": name})


def plaquette(gauge=GAUGE, state=None, **more):
    return task("PLAQUETTE", tags(version=2, GaugeState=state), {"gauge_id": gauge}, **more)


def source(kind="POINT", extra="", name="src", at="1 2 3 5", j_decay=3, gauge=GAUGE, **more):
    place = tags(version=1, t_source=at) if kind == "WALL" else tags(version=2, t_srce=at)
    group = tags(SourceType=f"{kind}_SOURCE", j_decay=j_decay) + place + extra
    return task("MAKE_SOURCE", tags(version=6, Source=group), {"gauge_id": gauge, "source_id": name}, **more)


def clover(mass=0.1, csw=1.5, state=None):
    boundary = tags(FermionBC=tags(FermBC="SIMPLE_FERMBC", boundary="1 1 1 -1"))
    return tags(FermAct="CLOVER", Mass=mass, clovCoeff=csw) + (
        tags(FermState=state + boundary) if state else boundary
    )


SOLVER = tags(invType="BICGSTAB_INVERTER", RsdBiCGStab=1e-13, MaxBiCGStab=1000)


def propagator(
    action=None, name="prop", source="src", spins="FULL", gauge=GAUGE, parameters=None, solver=SOLVER, **more
):
    parameters = parameters or tags(
        version=10, quarkSpinType=spins, obsvP=False, FermionAction=action or clover()
    )
    names = {"gauge_id": gauge, "source_id": source, "prop_id": name}
    return task("PROPAGATOR", parameters + tags(InvertParam=solver), names, **more)


def sink(kind="POINT", extra="", name="sink", prop="prop", j_decay=3, gauge=GAUGE):
    group = tags(version=1 if kind == "WALL" else 2, SinkType=f"{kind}_SINK", j_decay=j_decay) + extra
    names = {"gauge_id": gauge, "prop_id": prop, "smeared_prop_id": name}
    return task("SINK_SMEAR", tags(version=5, Sink=group), names)


def spectrum(*pairs, mom2_max=0, average=False, currents=False, time_rev=False, gauge=GAUGE, **more):
    flags = tags(MesonP=True, CurrentP=currents, BaryonP=True, time_rev=time_rev, avg_equiv_mom=average)
    each_pair = (tags(first_id=a, second_id=b) for a, b in pairs or [("sink", "sink")])
    names = {"gauge_id": gauge, "sink_pairs": listed(*each_pair)}
    return task("HADRON_SPECTRUM", tags(version=1, mom2_max=mom2_max) + flags, names, **more)


def seqsource(kind="NUCL_U_UNPOL", props=("prop", "prop"), t_sink=0):
    hadron = tags(version=1, SeqSourceType=kind, j_decay=3, t_sink=t_sink, sink_mom="1 0 0")
    sink = tags(version=5, Sink=tags(version=2, SinkType="SHELL_SINK", j_decay=3) + gaussian(stout()))
    names = {"gauge_id": GAUGE, "prop_ids": listed(*props), "seqsource_id": "open"}
    return task("SEQSOURCE", tags(version=2, SeqSource=hadron), names, PropSink=sink)


def building_blocks(pattern="q%c%1d%c%1d%c%02d.bb", backward="seq", **changes):
    flags = {"use_sink_offset": True, "canonical": False, "time_reverse": False, "translate": True}
    parameters = tags(version=5, mom2_max=0, **{"links_max": 1, **flags, **changes})
    elem = tags(
        BkwdPropId=backward,
        BkwdPropG5Format="G5_B_G5",
        GammaInsertion=0,
        Flavor="D",
        BBFileNamePattern=pattern,
    )
    group = tags(OutFileName="log", GaugeId=GAUGE, FrwdPropId="prop", BkwdProps=listed(elem))
    return tags(elem=tags(Name="BUILDING_BLOCKS", Param=parameters, BuildingBlocks=group))


def gauge_fixing(**changed):
    parameters = {"version": 1, "GFAccu": 1e-8, "GFMax": 500, "OrDo": True, "OrPara": 1.7, "j_decay": 3}
    names = {"gauge_id": GAUGE, "gfix_id": "fixed", "gauge_rot_id": "rotation"}
    return task("COULOMB_GAUGEFIX", tags(**parameters | changed), names)


def flow(**changed):
    parameters = {"version": 1, "nstep": 4, "wtime": 0.2, "t_dir": 3} | changed
    return task("WILSON_FLOW", tags(**parameters), {"gauge_in": GAUGE, "gauge_out": "flowed"})


def file_task(verb, name, file_name, kind="LatticePropagator", **file):
    file = tags(file_name=file_name, **file or {"file_volfmt": "SINGLEFILE"})
    return task(f"{verb}_NAMED_OBJECT", None, {"object_id": name, "object_type": kind}, File=file)


def hyp_job(gauge):
    """Two masses on HYP links, from a shell to a point and to a shell, with momenta and currents."""
    pairs = ("light", "heavy"), ("smeared", "smeared")
    return job(
        gauge,
        link_smear(hyp()),
        source("SHELL", gaussian(hyp(no_smear_dir=3))),
        propagator(gauge="fat"),
        propagator(clover(mass=0.3), "second", gauge="fat"),
        sink(name="light"),
        sink(name="heavy", prop="second"),
        sink("SHELL", gaussian(stout()), "smeared"),
        spectrum(*pairs, mom2_max=3, average=True, currents=True, time_rev=True, gauge="fat"),
    )
