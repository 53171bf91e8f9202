# The files through which other builds find libquiver. They are made here, not by configure, so that they follow a
# prefix that is given to make.

client_cflags = $(MPI_CFLAGS) -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX
static_libs = $(HDF5_LIBS) $(LAPACK_LIBS) $(ZLIB_LIBS) $(HWLOC_LIBS) $(MPI_LIBS) $(if $(NVCC),$(CUDA_LIBS)) \
  $(OPENMP_LIBS) $(OPENMP_CFLAGS) -lm
# They name other folders by the way from their own, so an installation can be moved.
from_libdir = $(shell realpath -ms --relative-to='$(libdir)' '$(1)')
to_prefix = $(call from_libdir,$(prefix))
to_includedir = $(call from_libdir,$(includedir))
substituted = PACKAGE_VERSION to_prefix to_includedir client_cflags static_libs MPI_LIBS

$(pkgconfig_DATA) $(cmake_DATA): %: $(srcdir)/packaging/%.in FORCE
	@sed $(foreach name,$(substituted),-e 's|@$(name)@|$(strip $($(name)))|g') $< >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv -f $@.new $@; fi

.PHONY: FORCE
