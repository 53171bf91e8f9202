# The MILC plug-in: an object for each of MILC's precisions, and the flags that put it in the place of MILC's solvers.

milc_modules = batch cache context solves wrappers
milc_sources = $(milc_modules:%=$(srcdir)/contrib/milc/%.c)
milc_inputs = $(milc_sources) $(wildcard $(srcdir)/contrib/milc/*.h) api/quiver.h
milc_wrapped = ks_congrad_parity_cpu ks_congrad_block_parity_cpu ks_multicg_offset_field_cpu MPI_Init_thread
# Not an archive, from which a linker would take only a part.
define milc_object
@$(MKDIR_P) contrib/milc/$(@F)
$(AM_V_CC)for module in $(milc_modules); do \
  $(CC) $(DEFS) $(AM_CPPFLAGS) $(CPPFLAGS) -I$(srcdir)/api $(1) $(AM_CFLAGS) $(CFLAGS) -fPIC -c \
    -o contrib/milc/$(@F)/$$module.o $(srcdir)/contrib/milc/$$module.c || exit; \
done; $(LD) -r -o $@ $(milc_modules:%=contrib/milc/$(@F)/%.o)
endef

real_milc = -isystem $(srcdir)/contrib/milc/headers -isystem $(MILC_SOURCE)
real_milc_inputs = $(milc_inputs) $(wildcard $(srcdir)/contrib/milc/headers/*.h $(MILC_SOURCE)/include/*.h)

quiver-milc.o: $(real_milc_inputs)
	$(call milc_object,$(real_milc) -DMILC_PRECISION=2)

quiver-milc-single.o: $(real_milc_inputs)
	$(call milc_object,$(real_milc) -DMILC_PRECISION=1)

quiver-milc.flags: Makefile $(srcdir)/contrib/milc/plugin.mk
	$(AM_V_GEN)echo $(milc_wrapped:%=-Wl,--wrap=%) $(OPENMP_CFLAGS) $(OPENMP_LIBS) $(MPI_LIBS) -lm >$@

# For the tests: a small program in MILC's layout, for each precision, and one whose plug-in has the wrong precision.
milc_client_sources = $(addprefix $(srcdir)/tests/milc/,client.c milc.c)
milc_client_inputs = $(milc_client_sources) $(srcdir)/tests/milc/milc.h quiver-milc.flags libquiver.la
milc_client = $(AM_V_CCLD)$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=link $(CC) $(DEFS) $(AM_CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) \
  $(LDFLAGS) -DMILC_PRECISION=$(1) -no-install -o $@ $< $(milc_client_sources) $$(cat quiver-milc.flags) libquiver.la

tests/milc-plugin-1.o tests/milc-plugin-2.o: tests/milc-plugin-%.o: $(milc_inputs) $(srcdir)/tests/milc/milc.h
	@$(MKDIR_P) tests
	$(call milc_object,-I$(srcdir)/tests/milc -DMILC_PRECISION=$*)

tests/milc-client-1 tests/milc-client-2: tests/milc-client-%: tests/milc-plugin-%.o $(milc_client_inputs)
	$(call milc_client,$*)

tests/milc-client-mixed: tests/milc-plugin-2.o $(milc_client_inputs)
	$(call milc_client,1)
