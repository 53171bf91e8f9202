# The files through which other builds find libquiver. They are made here, not by configure, so that they follow a
# prefix that is given to make.

client_cflags = $(MPI_CFLAGS) -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX
static_libs = $(HDF5_LIBS) $(LAPACK_LIBS) $(ZLIB_LIBS) $(HWLOC_LIBS) $(MPI_LIBS) $(if $(NVCC),$(CUDA_LIBS)) \
  $(OPENMP_LIBS) $(OPENMP_CFLAGS) -lm
substituted = PACKAGE_VERSION prefix libdir includedir client_cflags static_libs MPI_LIBS

$(pkgconfig_DATA) $(cmake_DATA): %: $(srcdir)/packaging/%.in FORCE
	@sed $(foreach name,$(substituted),-e 's|@$(name)@|$(strip $($(name)))|g') $< >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv -f $@.new $@; fi

.PHONY: FORCE
