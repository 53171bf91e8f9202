from spack.package import conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Quiver(AutotoolsPackage, CudaPackage):  # type: ignore[misc]
    """A solver for the Dirac equation of lattice QCD, on GPUs and CPUs."""

    # Quiver's own tarball or clone is given to `spack develop`, or put into a mirror.
    url = "file:///quiver-1.1.0.tar.gz"

    license("MIT")
    version("1.1.0")

    variant("hwloc", default=True, description="Pair each rank with its nearest GPU")
    variant("lime", default=False, description="Frame LIME records with USQCD's c-lime")
    variant("shared", default=True, description="Build libquiver.so, which the Python package needs")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    for tool in "autoconf", "automake", "libtool", "m4", "gmake", "pkgconfig":
        depends_on(tool, type="build")
    depends_on("mpi@3:")
    depends_on("hdf5+mpi")
    depends_on("lapack")
    depends_on("libxml2")
    depends_on("zlib-api")
    depends_on("hwloc@2:", when="+hwloc")
    depends_on("c-lime", when="+lime")
    depends_on("cuda@12:", when="+cuda")
    conflicts("cuda_arch=none", when="+cuda", msg="name the GPUs, as in cuda_arch=80,90")

    def configure_args(self) -> list[str]:
        spec = self.spec
        arguments = [
            f"CC={spec['mpi'].mpicc}",
            f"CXX={spec['mpi'].mpicxx}",
            f"LAPACK_LIBS={spec['lapack'].libs.ld_flags}",
            f"--with-hdf5={spec['hdf5'].prefix}",
            f"--with-cuda={spec['cuda'].prefix if '+cuda' in spec else 'no'}",
            f"--with-lime={spec['c-lime'].prefix if '+lime' in spec else 'no'}",
            *self.with_or_without("hwloc"),
            *self.enable_or_disable("shared"),
        ]
        if "+cuda" in spec:
            arguments.append("--with-cuda-arch=" + ",".join(spec.variants["cuda_arch"].value))
        return arguments
