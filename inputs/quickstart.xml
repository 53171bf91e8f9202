<!-- A clover propagator on a small quenched field, which the job generates first. -->
<invert>
  <gauge generate="heatbath" lattice="8 8 8 16" beta="6.0" sweeps="100" seed="1"/>
  <action type="clover" kappa="0.1324" csw="1.769" boundary="1 1 1 -1"/>
  <source type="point" at="0 0 0 0"/>
  <solver type="auto" tolerance="1e-10"/>
  <!-- To keep the propagator: <output propagator="quickstart.h5"/> -->
</invert>
