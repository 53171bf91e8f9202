"""A GPU moves memory in sectors of 32 bytes. The main job's kernels must use nearly all of each."""

from collections import Counter
from pathlib import Path

from programs import invert

STOUT = '<links type="stout" rho="0.1" steps="1"/>'

# The quark is heavy and the tolerance loose, so that the solver leaves the other kernels a large share.
MAIN_JOB = f"""<invert><gauge generate="heatbath" lattice="16 2 2 8" beta="6" sweeps="1" seed="1"/>
  <action type="clover" mass="3" csw="1"/><solver type="bicgstab" precision="half" tolerance="1e-2"/>
  <source type="shell" at="1 1 1 1" width="1" steps="2">{STOUT}</source>
  <sink type="point"/><sink type="shell" width="1" steps="2">{STOUT}</sink>
  <spectrum momentum-squared="1"/></invert>"""


def test_the_main_job_uses_nine_tenths_of_each_sector(monkeypatch):
    monkeypatch.setenv("QUIVER_SIMULATED_PROFILE", "kernels.tsv")
    invert(MAIN_JOB, "-geom", 1, 1, 1, 2, "-o", "/dev/null", program="tests/invert-traced", ranks=2)
    moved, used = Counter(), Counter()  # in sectors
    for line in Path("kernels.tsv").read_text().splitlines():
        _, name, bits, _, *accesses = line.split("\t")
        if accesses:
            requests, sectors_per_request, share = map(float, accesses)
            moved[name, bits] += requests * sectors_per_request
            used[name, bits] += requests * sectors_per_request * share
    checked = {kernel for kernel in moved if moved[kernel] > 0.01 * moved.total()}
    checked |= {(name, "64") for name in ("stout", "links", "clover", "invert_clover", "fourier")}
    shares = {kernel: used[kernel] / moved[kernel] for kernel in checked}
    assert {kernel: share for kernel, share in shares.items() if share < 0.9} == {}
