# The Chroma plug-in: one object, made with Chroma's own compiler and flags.

chroma_objects = $(patsubst %,contrib/chroma/%.o,context field operator probes settings solvers walls)
chroma_compile = $(shell $(CHROMA_CONFIG) --cxx) $(shell $(CHROMA_CONFIG) --cxxflags) -O2 -DOMPI_SKIP_MPICXX \
  -DMPICH_SKIP_MPICXX $(MPI_CFLAGS) -I$(srcdir)/api $(CHROMA_CXXFLAGS)

$(chroma_objects): %.o: %.cc $(wildcard $(srcdir)/contrib/chroma/*.h) api/quiver.h
	@$(MKDIR_P) $(@D)
	$(AM_V_CXX)$(chroma_compile) -c -o $@ $<

# Not an archive, from which a linker would take nothing, as nothing calls it.
quiver-chroma.o: $(chroma_objects)
	$(AM_V_GEN)$(LD) -r -o $@ $^

# Chroma installs no main programs' objects, so these two need CHROMA_SOURCE=its source folder.
chroma-quiver.o hmc-quiver.o: %-quiver.o: $(CHROMA_SOURCE)/mainprogs/main/%.cc
	$(AM_V_CXX)$(chroma_compile) -c -o $@ $<

chroma-quiver hmc-quiver: %: %.o quiver-chroma.o libquiver.la
	$(AM_V_CXXLD)$(LIBTOOL) $(AM_V_lt) --tag=CXX --mode=link $(chroma_compile) -o $@ $^ \
	  $(shell $(CHROMA_CONFIG) --ldflags) $(shell $(CHROMA_CONFIG) --libs) $(MPI_LIBS)
