"""Writes a valid input of each kind into corpus/TARGET, the files that the jobs read, and a dictionary."""

import re
import zlib
from pathlib import Path

import chroma_xml as cx
import numpy as np
from formats import (
    ddalphaamg_file,
    lime_field,
    lime_file,
    lime_records,
    lime_sequence,
    milc_file,
    nersc_file,
    openqcd_file,
)
from programs import chroma_job, generate, invert, short_job
from sample_jobs import JOBS, LATTICE

SHORT = """<invert version="1"><gauge pattern="cfg*.lime" reunitarise="true"/>
<gauge generate="heatbath" lattice="4 4 4 8" beta="6" sweeps="1" seed="2" name="h"/>
<action type="clover" kappa="0.12 0.125" csw="1.5" xi0="2" nu="1" csw-time="1"
phases="0 0 1 0" twisted-mass="0.1">
<links type="hyp" alphas=".7 .6 .3" steps="1"/></action>
<source type="shell" at="0,0,0,0" width="1" steps="3"><links type="stout" rho="0.1" steps="4"/></source>
<solver type="multigrid" levels="2" vectors="6" block="2 2 2 2" tolerance="1D-8" stop="slices" spins="upper"/>
<sink type="wall"/><spectrum momentum-squared="3" file="h.{cfg}.h5" mixed="true" currents="true"/>
<output propagator="p.{cfg}.{mass}" format="usqcd"/><output links="{cfg}.nersc"/></invert>"""
NOISE = """<invert><gauge file="cfg.lime"/><action type="wilson" mass="0.1" open-time="true" cf="1.3"/>
<source type="z4" seed="1" dilution="spin time"/><source type="file" file="prop.lime"/>
<solver type="schwarz" schwarz-block="2 2 2 2"/><output source="{source}.h5"/></invert>"""
STORED = '<invert><gauge file="cfg.lime"/><propagator file="prop.lime"/><spectrum/></invert>'
EXTENTS = rb"<(dims|l[xyzt])>[^<]*"


def on_one_site(path):
    """The checksums are then wrong, but the data are read before that shows."""
    return b"".join(
        lime_file({kind: data[: len(data) // 512] if "binary" in kind else re.sub(EXTENTS, shrunk, data)})
        for kind, data in lime_sequence(path)
    )


def shrunk(match):
    return re.sub(rb"\d", b"1", match[0])


if not Path("cfg.lime").exists():
    generate("cfg.lime", "4 4 4 8")
outputs = 'propagator="prop.lime"/><output propagator="pairs.lime" format="usqcd"'
invert(short_job("cfg.lime", output=outputs), "--overwrite")
hisq = """<invert><gauge file="cfg.lime"/><action type="hisq" mass="1"/><source type="point" at="0 0 0 0"/>
<output propagator="colours.lime"/><output propagator="colour-pairs.lime" format="usqcd"/></invert>"""
invert(hisq, "--overwrite")
# The samples' gauge fields must suit this folder, or they are refused at once.
samples = [job.replace("links.nersc", "cfg.lime").replace(LATTICE, "4 4 4 8") for job in JOBS.values()]
links = lime_field("cfg.lime")
entry = b"    <elem/>\n"
seeds = {
    "lime": [
        *map(on_one_site, ["cfg.lime", "prop.lime", "pairs.lime", "colours.lime", "colour-pairs.lime"]),
        lime_file({"xlf-info": b" plaquette = 0.5\n", "ildg-binary-data": bytes(288)}),
    ],
    "nersc": [nersc_file(links[:1, :1, :1, :2]), nersc_file(links[:1, :1, :1, :1], 2, "<c8")],
    "milc": [milc_file(links[:1, :1, :1, :2], order) for order in "<>"],
    "raw": [make(links[:2, :2, :2, :2]) for make in (openqcd_file, ddalphaamg_file)]
    + [ddalphaamg_file(links[:1, :1, :1, :1]), openqcd_file(np.zeros((2, 2, 2, 2, 36)))],
    "short": [SHORT, NOISE, STORED, short_job("cfg.lime", output='propagator="new.h5"')]
    + [job for job in samples if job.startswith("<invert")],
    "chroma": [chroma_job("cfg.lime").replace("prop.lime", "new.lime"), cx.hyp_job("cfg.lime")]
    + [job for job in samples if job.startswith("<chroma")],
    "record": [lime_records("prop.lime")["scidac-record-xml"], "plain <text> & é"],
    "journal": [entry + b"    <!-- done %016x %012x %08x -->\n" % (1, len(entry), zlib.crc32(entry, 1))],
    "numbers": ["1.0D-10", "1, 2, 3, -4", "1-02:03:04", "a3b09c8"],
}
for target, contents in seeds.items():
    Path("corpus", target).mkdir(parents=True, exist_ok=True)
    for n, content in enumerate(contents):
        Path("corpus", target, f"seed{n}").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )

sources = [path for folder in ("io", "job") for path in (Path(__file__).parents[2] / folder).rglob("*.c")]
words = {word for path in sources for word in re.findall(r'"[\w<>/-]{2,40}"', path.read_text())}
Path("words").write_text("\n".join(sorted(words | {'"2147483647"', '"1e308"', '"16384"'})) + "\n")
