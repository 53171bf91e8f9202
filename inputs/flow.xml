<!-- Ten fields at beta 5.96, where arXiv:1006.4518 has t0 = 2.7854(62). See docs/flow.md. -->
<invert>
  <gauge generate="heatbath" lattice="16 16 16 32" beta="5.96" sweeps="100" seed="1"/>
  <gauge generate="heatbath" lattice="16 16 16 32" beta="5.96" sweeps="100" seed="2"/>
  <gauge generate="heatbath" lattice="16 16 16 32" beta="5.96" sweeps="100" seed="3"/>
  <gauge generate="heatbath" lattice="16 16 16 32" beta="5.96" sweeps="100" seed="4"/>
  <gauge generate="heatbath" lattice="16 16 16 32" beta="5.96" sweeps="100" seed="5"/>
  <gauge generate="heatbath" lattice="16 16 16 32" beta="5.96" sweeps="100" seed="6"/>
  <gauge generate="heatbath" lattice="16 16 16 32" beta="5.96" sweeps="100" seed="7"/>
  <gauge generate="heatbath" lattice="16 16 16 32" beta="5.96" sweeps="100" seed="8"/>
  <gauge generate="heatbath" lattice="16 16 16 32" beta="5.96" sweeps="100" seed="9"/>
  <gauge generate="heatbath" lattice="16 16 16 32" beta="5.96" sweeps="100" seed="10"/>
  <flow time="4" step="0.05" file="flow.{cfg}.h5"/>
</invert>
