ACLOCAL_AMFLAGS = -I m4

DEFS = -D_GNU_SOURCE -DPACKAGE_VERSION='"$(PACKAGE_VERSION)"'
AM_CPPFLAGS = -DHAVE_HWLOC=$(HAVE_HWLOC) \
  $(patsubst -I%,-isystem %,$(MPI_CFLAGS) $(HDF5_CFLAGS) $(XML_CFLAGS) $(ZLIB_CFLAGS) $(HWLOC_CFLAGS))
# -std=c11 alone would turn fused multiply-adds off.
AM_CFLAGS = -std=c11 -ffp-contract=$(FP_CONTRACT) -Wall -Wextra -Wshadow $(OPENMP_CFLAGS)
AM_CXXFLAGS = -std=c++11 -Wall -Wextra -Wshadow $(OPENMP_CFLAGS) -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX
if WERROR
AM_CFLAGS += -Werror
AM_CXXFLAGS += -Werror
NVCC_WARNINGS = -Werror=all-warnings
endif
if SANITIZERS
AM_CPPFLAGS += -DINSTRUMENTED -DSANITIZED -DEMULATE_AVX512=1
AM_CFLAGS += -fsanitize=address,undefined -fno-sanitize-recover=all
AM_CXXFLAGS += -fsanitize=address,undefined -fno-sanitize-recover=all
AVX512_FLAGS = -mavx2 -mfma
else
AM_CPPFLAGS += -DEMULATE_AVX512=0
AVX512_FLAGS = -mavx512f -mavx512cd -mfma $(if $(filter $(INTEGER_KERNELS),$*.c),-mavx512bw -mavx512dq -mavx512vnni)
endif

# ---- Kernels: see build-aux/kernels.mk ----

KERNELS = \
  lib/fields/advance_kernels.c lib/fields/algebra_kernels.c lib/fields/bases/shared_basis_kernels.c \
  dslash/mobius/hop_kernels.c dslash/staggered/hop_kernels.c dslash/wilson/hop_kernels.c
NARROW_KERNELS = \
  lib/fields/bases/basis_kernels.c lib/fields/block_kernels.c \
  dslash/coarse/dense_cpu_kernels.c dslash/coarse/dense_gpu_kernels.c \
  dslash/coarse/square_kernels.c dslash/coarse/strip_kernels.c \
  solvers/multigrid/cell_kernels.c solvers/multigrid/team_kernels.c solvers/schwarz/schwarz_kernels.c
INTEGER_KERNELS = dslash/mobius/integer_kernels.c dslash/wilson/integer_kernels.c
DOUBLE_KERNELS = \
  lib/fields/gauge_kernels.c lib/fields/slice_kernels.c lib/fields/transfer_kernels.c lib/fields/window_kernels.c \
  comms/gauge_halo_kernels.c comms/sum_kernels.c \
  dslash/mobius/walls_kernels.c dslash/staggered/link_kernels.c dslash/wilson/setup_kernels.c \
  solvers/krylov/bicgstab_kernels.c solvers/krylov/cg_kernels.c \
  solvers/krylov/gmres_kernels.c solvers/krylov/multishift_kernels.c \
  physics/contractions/contraction_kernels.c \
  physics/noise/noise_kernels.c \
  physics/contractions/three_point/insertion_kernels.c physics/contractions/three_point/sequential_kernels.c \
  physics/quarks/matrix_kernels.c physics/quarks/source_kernels.c physics/quarks/transport_kernels.c \
  physics/gauge/clover_kernels.c physics/gauge/fixing_kernels.c physics/gauge/flow_kernels.c \
  physics/gauge/link_kernels.c physics/gauge/observable_kernels.c
if X86
CPU_FLAVOURS = scalar absent-neon avx2 avx512
else
CPU_FLAVOURS = scalar $(if $(filter aarch64,$(host_cpu)),neon,absent-neon) absent-avx2 absent-avx512
endif
-include $(srcdir)/build-aux/kernels.mk

# ---- The library: a core, and a GPU part that tests can exchange for a simulated one ----

noinst_LTLIBRARIES = libcore.la libgpu.la libjob.la libframing.la
libcore_la_SOURCES =
include lib/sources.am
include comms/sources.am
include dslash/sources.am
include solvers/sources.am
include physics/sources.am
include io/sources.am
include api/sources.am
libcore_la_LIBADD = $(call kernel_objects,$(CPU_FLAVOURS)) $(HDF5_LIBS) $(ZLIB_LIBS) $(HWLOC_LIBS) $(MPI_LIBS) \
  $(LAPACK_LIBS) $(OPENMP_LIBS) -lm
libcore_la_DEPENDENCIES =
# The version comes from there, on the compiler's command line.
$(libcore_la_OBJECTS): $(srcdir)/configure.ac

libgpu_la_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CFLAGS)
libgpu_la_LIBADD = $(call kernel_objects,$(GPU_FLAVOUR)) $(CUDA_LIBS)
libgpu_la_DEPENDENCIES =
any_gpu_sources = lib/device/cuda/launch_shapes.c lib/device/nccl_library.c
cuda_sources = \
  lib/device/cuda.c lib/device/cuda/copies.c lib/device/cuda/gpu.c lib/device/cuda/graphs.c lib/device/cuda/launches.c
if CUDA
GPU_FLAVOUR = cuda
libgpu_la_SOURCES = $(any_gpu_sources) $(cuda_sources)
else
GPU_FLAVOUR = absent-cuda
libgpu_la_SOURCES = $(any_gpu_sources) lib/device/no_cuda.c
endif

lib_LTLIBRARIES = libquiver.la
include_HEADERS = api/quiver.h
# c-lime has global state, and is seldom built for shared libraries, so only the programs use it.
libquiver_la_SOURCES = io/lime/framing_own.c
libquiver_la_LIBADD = libcore.la libgpu.la
# CURRENT:REVISION:AGE. Interfaces are only ever added, which raises the first and the last alike.
libquiver_la_LDFLAGS = -version-info 2:0:2 -export-symbols-regex '^qv_'

# ---- Programs ----

libjob_la_SOURCES = apps/program.c
include job/sources.am
libjob_la_LIBADD = $(XML_LIBS)

libframing_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIME_CFLAGS)
libframing_la_LIBADD = $(LIME_LIBS)
if C_LIME
libframing_la_SOURCES = io/lime/framing_c_lime.c
else
libframing_la_SOURCES = io/lime/framing_own.c
endif

LDADD = libjob.la libcore.la libframing.la libgpu.la
bin_PROGRAMS = invert quiver-gauge quiver-bench
invert_SOURCES = apps/invert.c
quiver_gauge_SOURCES = apps/quiver_gauge.c
quiver_bench_SOURCES = \
  apps/quiver_bench.c apps/bench/dslash.c apps/bench/measure.c apps/bench/plain_hop.c apps/bench/random_fields.c \
  apps/bench/rates.c apps/bench/scaling.c apps/bench/solve.c

noinst_PROGRAMS = examples/solve
examples_solve_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/api
examples_solve_LDADD = libquiver.la $(MPI_LIBS)

# ---- The Chroma plug-in ----

if CHROMA
plugindir = $(libdir)
plugin_DATA = quiver-chroma.o
-include $(srcdir)/contrib/chroma/plugin.mk
endif

# ---- The MILC plug-in, whose tests need no MILC ----

if MILC
milcdir = $(libdir)
milc_DATA = quiver-milc.o quiver-milc-single.o quiver-milc.flags
endif
milc_clients = tests/milc-client-1 tests/milc-client-2 tests/milc-client-mixed
-include $(srcdir)/contrib/milc/plugin.mk

# ---- Installation and the tarball ----

dist_man_MANS = docs/man/invert.1 docs/man/quiver-gauge.1 docs/man/quiver-bench.1 docs/man/quiver.3
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = quiver.pc
cmakedir = $(libdir)/cmake/Quiver
cmake_DATA = QuiverConfig.cmake QuiverConfigVersion.cmake
CLEANFILES = $(pkgconfig_DATA) $(cmake_DATA)
-include $(srcdir)/packaging/install.mk

in_source = $(patsubst $(srcdir)/%,%,$(wildcard $(addprefix $(srcdir)/,$(1))))
layers = lib comms dslash solvers physics io api job apps
manual = README.md CHANGELOG.md LICENSE CITATION.cff $(call in_source,docs/*.md docs/*.svg inputs/*.xml inputs/batch/* \
  examples/*.c examples/*.py examples/CMakeLists.txt)
nobase_doc_DATA = $(manual)
EXTRA_DIST = $(manual) bootstrap build-aux/kernels.mk build-aux/nvcc-for-libtool $(KERNELS) $(NARROW_KERNELS) \
  $(INTEGER_KERNELS) $(DOUBLE_KERNELS) $(call in_source,$(addsuffix /*.h,$(layers) $(layers:=/*) $(layers:=/*/*) tests/* \
  tests/simulated/nvtx3) lib/device/*.cuh contrib/chroma/*.cc contrib/chroma/*.h \
  contrib/chroma/*.mk contrib/chroma/*.txt contrib/milc/*.* contrib/milc/headers/*.h tests/milc/*.c \
  docs/*.py packaging/*.* packaging/spack/*.py pyproject.toml setup.py MANIFEST.in python/quiver-plot \
  python/*/*.py python/*/py.typed tests/*/*.cu tests/*/*.py tests/*/*.ini tests/client/*.txt tests/released/* \
  tests/*.sh tests/run tests/run-* tests/gpu-check tests/slow-link)

# ---- Tests: tests/run says what runs ----

check_LTLIBRARIES = tests/libdevice.la tests/libsimulated.la tests/libtraced.la tests/libunit.la
tests_libdevice_la_SOURCES = \
  $(any_gpu_sources) $(cuda_sources) tests/simulated/accesses.c tests/simulated/fibers.c tests/simulated/graphs.c \
  tests/simulated/memory.c tests/simulated/nccl.c tests/simulated/profile.c tests/simulated/races.c \
  tests/simulated/runtime.c tests/simulated/sectors.c tests/simulated/streams.c tests/simulated/threads.c
SIMULATED_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tests/simulated
tests_libdevice_la_CPPFLAGS = $(SIMULATED_CPPFLAGS) \
  -Ddlopen=simulated_dlopen -Ddlsym=simulated_dlsym -Ddlerror=simulated_dlerror
# Either takes the place of libgpu.la.
tests_libsimulated_la_SOURCES =
tests_libsimulated_la_LIBADD = tests/libdevice.la $(call kernel_objects,simulated-cuda)
tests_libsimulated_la_DEPENDENCIES = tests/libdevice.la
tests_libtraced_la_SOURCES =
tests_libtraced_la_LIBADD = tests/libdevice.la $(call kernel_objects,traced-cuda)
tests_libtraced_la_DEPENDENCIES = tests/libdevice.la

# For Python's tests. With a place to be installed, which it never is, libtool makes it shared.
check_LTLIBRARIES += tests/libquiver-simulated.la
tests_libquiver_simulated_la_SOURCES = tests/simulated/mpi.c
tests_libquiver_simulated_la_CPPFLAGS = $(SIMULATED_CPPFLAGS)
tests_libquiver_simulated_la_LIBADD = libcore.la libframing.la tests/libsimulated.la
tests_libquiver_simulated_la_LDFLAGS = -rpath $(libdir) -avoid-version

tests_libunit_la_SOURCES = \
  tests/unit/client.c tests/unit/reference.c tests/unit/rig.c tests/unit/solving.c tests/unit/test_api.c \
  tests/unit/test_api_algebra.c tests/unit/test_api_mobius.c tests/unit/test_api_staggered.c \
  tests/unit/test_device.c tests/unit/test_equations.c tests/unit/test_files.c tests/unit/test_grid.c tests/unit/test_halos.c \
  tests/unit/test_krylov.c tests/unit/test_multigrid.c tests/unit/test_noise.c tests/unit/test_operator.c tests/unit/test_physics.c tests/unit/test_placement.c \
  tests/unit/test_gauge.c tests/unit/test_contractions.c tests/unit/test_quarks.c tests/unit/test_queued.c \
  tests/unit/plain_staggered.c tests/unit/test_fat_links.c tests/unit/test_staggered.c \
  tests/unit/plain_links.c tests/unit/test_flow.c tests/unit/test_forecast.c tests/unit/test_gauge_fixing.c \
  tests/unit/plain_mobius.c tests/unit/test_mobius.c tests/unit/test_eigen.c tests/unit/test_preconditioned.c \
  tests/unit/test_shared_basis.c tests/unit/test_solver.c tests/unit/test_symmetries.c tests/unit/test_tails.c
tests_libunit_la_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_libunit_la_LIBADD = $(CMOCKA_LIBS)

# Kernels that test the simulated device itself.
specimens = $(foreach flavour,$(1),kernels/$(flavour)/single/tests/unit/specimens.lo)

check_PROGRAMS = tests/unit-tests tests/unit-tests-simulated tests/unit-tests-traced tests/invert-simulated \
  tests/invert-traced tests/quiver-bench-simulated tests/cxx-client tests/cxx-client-simulated tests/failing-allocations
tests_unit_tests_SOURCES = tests/unit/main.c
tests_unit_tests_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_tests_LDADD = tests/libunit.la libcore.la libframing.la libgpu.la
tests_unit_tests_simulated_SOURCES = tests/unit/main.c tests/unit/test_simulated.c tests/unit/test_warps.c \
  tests/unit/test_nccl.c tests/simulated/mpi.c
tests_unit_tests_simulated_CPPFLAGS = $(SIMULATED_CPPFLAGS) $(CMOCKA_CFLAGS) -DSIMULATED_DEVICE
tests_unit_tests_simulated_LDADD = $(call specimens,simulated-cuda) tests/libunit.la libcore.la libframing.la tests/libsimulated.la
tests_unit_tests_traced_SOURCES = $(tests_unit_tests_simulated_SOURCES)
tests_unit_tests_traced_CPPFLAGS = $(tests_unit_tests_simulated_CPPFLAGS)
tests_unit_tests_traced_LDADD = $(call specimens,traced-cuda) tests/libunit.la libcore.la libframing.la tests/libtraced.la
tests_invert_simulated_SOURCES = apps/invert.c tests/simulated/mpi.c tests/simulated/settings.c
tests_invert_simulated_CPPFLAGS = $(SIMULATED_CPPFLAGS)
tests_invert_simulated_LDADD = libjob.la libcore.la libframing.la tests/libsimulated.la
tests_invert_traced_SOURCES = $(tests_invert_simulated_SOURCES)
tests_invert_traced_CPPFLAGS = $(SIMULATED_CPPFLAGS)
tests_invert_traced_LDADD = libjob.la libcore.la libframing.la tests/libtraced.la
tests_quiver_bench_simulated_SOURCES = $(quiver_bench_SOURCES) tests/simulated/mpi.c tests/simulated/settings.c
tests_quiver_bench_simulated_CPPFLAGS = $(SIMULATED_CPPFLAGS) -DSTREAM_BYTES=7000000
tests_quiver_bench_simulated_LDADD = $(tests_invert_simulated_LDADD)
tests_cxx_client_SOURCES = tests/client/client.cc
tests_cxx_client_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/api
tests_cxx_client_LDADD = libquiver.la $(MPI_LIBS)
tests_cxx_client_simulated_SOURCES = tests/client/client.cc tests/simulated/mpi.c
tests_cxx_client_simulated_CPPFLAGS = $(tests_cxx_client_CPPFLAGS) -I$(srcdir)/tests/simulated -DSIMULATED_DEVICE
tests_cxx_client_simulated_LDADD = libcore.la libframing.la tests/libsimulated.la
tests_failing_allocations_SOURCES = tests/failing_allocations.c
tests_failing_allocations_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=free

EXTRA_PROGRAMS = tests/fuzzer
tests_fuzzer_SOURCES = tests/fuzz/targets.c
tests_fuzzer_LDFLAGS = -fsanitize=fuzzer

.PHONY: test-programs
test-programs: all $(check_LTLIBRARIES) $(check_PROGRAMS) $(milc_clients)

.PHONY: gpu-check-programs
gpu-check-programs: invert$(EXEEXT) quiver-bench$(EXEEXT) tests/unit-tests$(EXEEXT)

# The traced unit tests, with the algebra's kernels compiled against spoilt headers in the folder $(PLANTED).
.PHONY: planted-fault
planted-fault: tests/unit-tests-traced$(EXEEXT)
	$(compile_traced-cuda) -iquote $(PLANTED) -DSTORAGE_BITS=64 -DINSTANCE=cuda_double -c -o $(PLANTED)/algebra.lo \
	  $(srcdir)/lib/fields/algebra_kernels.c
	$(LIBTOOL) --silent --tag=CC --mode=link $(CCLD) $(AM_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $(PLANTED)/unit-tests \
	  $(PLANTED)/algebra.lo $(tests_unit_tests_traced_OBJECTS) $(tests_unit_tests_traced_LDADD) $(LIBS)

check-local: $(check_PROGRAMS) $(milc_clients)
	$(srcdir)/tests/run .

# What is too slow for CI. A script that passes leaves a mark in passed/, so that an interrupted run goes on where it was.
# A new invert voids the marks, and so does the end of the run.
long_tests_here = ranks traced references slurm hosts install faults
long_tests_in_own_builds = sanitized arm mpich newest coverage fuzz

.PHONY: check-long
check-long: test-programs
	for name in $(long_tests_here) $(long_tests_in_own_builds); do $(MAKE) passed/$$name || exit; done
	rm -r passed

passed/%: $(srcdir)/tests/run-% invert$(EXEEXT)
	$(if $(filter fuzz,$*),QUIVER_BUILD=$(abs_builddir)) $< $(if $(filter $*,$(long_tests_here)),.,$*)
	@$(MKDIR_P) passed && touch $@

clean-local:
	rm -rf kernels contrib passed chroma-quiver hmc-quiver quiver-milc.flags $(milc_clients)

.PHONY: lint-flags
lint-flags:
	@echo $(DEFS:-DPACKAGE_VERSION%=) '-DPACKAGE_VERSION="0"' $(AM_CPPFLAGS) -Wall -Wextra -fopenmp
