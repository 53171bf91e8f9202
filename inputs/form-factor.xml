<!-- The pion's mass and its electric form factor: see docs/tutorial.md. -->
<invert>
  <gauge pattern="cfg*.lime"/>
  <action type="clover" kappa="0.13" csw="1.769"/>
  <source type="shell" at="0 0 0 0" width="2" steps="10"/>
  <sink type="shell" width="2" steps="10"/>
  <spectrum file="hadrons.{cfg}.h5"/>
  <three-point hadron="pion" separations="6 8" momenta="0 0 0; 1 0 0" file="3pt.{cfg}.h5"/>
</invert>
