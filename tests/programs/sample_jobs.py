"""A small job of each kind, in both dialects. They run in this order, beside a cfg.lime of LATTICE.

freeze_release.py stores them with their results, and the fuzzer starts from them.
"""

import chroma_xml as cx
from wall_jobs import chroma_solve

LATTICE = "2 2 2 4"

INSERTIONS = {
    "gauge_id": cx.GAUGE,
    "prop_id": "prop",
    "seqprops": cx.listed(cx.tags(seqprop_id="seq", gamma_insertion=0)),
    "bar3ptfn_file": "bar3ptfn.dat",
}

JOBS = {
    "files": f"""<invert version="1">
  <gauge generate="heatbath" lattice="{LATTICE}" beta="5.9" sweeps="5" seed="2"/>
  <action type="clover" kappa="0.11" csw="1.5"/>
  <source type="point" at="1 0 1 2"/>
  <sink type="wall"/>
  <solver type="cg" tolerance="1e-12" precision="single" max-iterations="500"/>
  <output propagator="prop.lime"/>
  <output propagator="prop.h5" precision="single"/>
  <output propagator="prop.usqcd" format="usqcd" precision="single"/>
  <output source="source.lime"/>
  <output smeared="smeared.h5"/>
  <output links="links.ildg" precision="single"/>
  <output links="links.nersc"/>
  <output links="links.h5"/>
</invert>""",
    "campaign": """<invert>
  <gauge file="cfg.lime"/>
  <gauge file="links.nersc" name="second" reunitarise="true"/>
  <action type="clover" mass="0.5" csw="1.2" xi0="1.5" nu="1.1" csw-time="0.9" twisted-mass="0.1"
          phases="0.5 0 0 0">
    <links type="hyp" alphas="0.75 0.6 0.3" steps="1"/>
  </action>
  <source type="shell" at="0 1 0 1" width="1" steps="3"><links type="stout" rho="0.1" steps="2"/></source>
  <source type="wall" slice="3"/>
  <sink type="shell" width="1" steps="2"><links type="ape" weight="2.5" steps="1"/></sink>
  <solver tolerance="1e-12" stop="slices"/>
  <spectrum file="hadrons.{cfg}.h5"/>
</invert>""",
    "noise": f"""<invert>
  <gauge generate="unit" lattice="{LATTICE}"/>
  <action type="wilson" mass="0.3" open-time="true" cf="1.1"/>
  <source type="z4" seed="3" slice="1" dilution="colour"/>
  <output propagator="noise.lime" precision="single"/>
</invert>""",
    "structure": """<invert>
  <gauge file="cfg.lime"/>
  <gauge file="links.nersc" name="second"/>
  <action type="clover" exponential="true" mass="0.5" csw="1.2"><links type="flow" time="0.1"/></action>
  <source type="shell" at="0 1 0 1" width="1" steps="2" boost="0 0 0.5"/>
  <sink type="shell" width="1" steps="2" boost="0 0 0.5"/>
  <solver tolerance="1e-12"/>
  <three-point hadron="nucleon" separations="2" momenta="0 0 0; 0 0 1" file="3pt.{cfg}.h5"/>
  <three-point hadron="pion" separations="2" one-link="true" file="3pt.{cfg}.h5"/>
</invert>""",
    "estimates": """<invert>
  <gauge file="cfg.lime"/>
  <flow time="0.2" step="0.05" file="flow.h5"/>
  <action type="wilson" mass="0.5"/>
  <solver tolerance="1e-12"/>
  <loops hits="2" seed="1" dilution="spin even-odd" momentum-squared="1" file="estimates.h5"/>
  <one-end hits="2" seed="2" slice="0" slice-step="2" file="estimates.h5"/>
</invert>""",
    "fixed": """<invert>
  <gauge file="cfg.lime"/>
  <gauge-fix type="coulomb" tolerance="1e-24"/>
  <action type="wilson" mass="0.5"/>
  <source type="wall" slice="0" momentum="1 0 0"/>
  <sink type="point" displacement="0 0 1"/>
  <solver tolerance="1e-12"/>
  <spectrum baryons="none" report="false" file="fixed.h5"/>
  <output links="fixed.lime"/>
</invert>""",
    "staggered": """<invert>
  <gauge file="cfg.lime"/>
  <action type="hisq" mass="0.1 0.6" epsilon="0 -0.2"/>
  <eigenspace vectors="4" file="low.h5"/>
  <source type="corner-wall" slice="1"/>
  <solver tolerance="1e-12"/>
  <spectrum mixed="true" file="mesons.h5"/>
  <output propagator="hisq.{mass}.lime"/>
  <output propagator="hisq.{mass}.usqcd" format="usqcd"/>
  <output propagator="hisq.{mass}.h5"/>
</invert>""",
    "walls": """<invert>
  <gauge file="cfg.lime"/>
  <gauge file="links.nersc" name="second"/>
  <action type="mobius" mass="0.3" m5="1.7" ls="4" b="1.4" c="0.4"/>
  <source type="point" at="0 0 0 0"/>
  <solver tolerance="1e-12"/>
  <output propagator="walls.{cfg}.lime" precision="single"/>
</invert>""",
    "chroma": cx.job(
        "cfg.lime",
        cx.source("WALL", at=1),
        cx.propagator(cx.clover(mass=0.4)),
        cx.sink(),
        cx.spectrum(("sink", "sink"), currents=True),
        cx.file_task("QIO_WRITE", "prop", "chroma.lime", "LatticePropagatorF"),
        cx.file_task("HDF5_WRITE", "src", "chroma.h5", path="/a", obj_name="source"),
        lattice=LATTICE,
    ),
    "chroma-structure": cx.job(
        "cfg.lime",
        cx.flow(),
        cx.task("QTOP_NAIVE", cx.tags(version=1, k5=0), {"gauge_id": "flowed"}),
        cx.gauge_fixing(),
        cx.source(at="1 0 1 1"),
        cx.propagator(cx.clover(mass=0.4)),
        cx.seqsource(t_sink=3),
        cx.propagator(cx.clover(mass=0.4), "seq", "open"),
        cx.file_task("QIO_WRITE", "seq", "sequential.lime", "LatticePropagatorF"),
        cx.task("BAR3PTFN", cx.tags(version=6, mom2_max=0), INSERTIONS),
        cx.building_blocks(links_max=0),
        lattice=LATTICE,
    ),
    "chroma-walls": cx.job(
        "cfg.lime",
        cx.source(at="1 0 1 1"),
        chroma_solve(),
        cx.file_task("QIO_WRITE", "prop", "nef.lime", "LatticePropagatorF"),
        lattice=LATTICE,
    ),
}
