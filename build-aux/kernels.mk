# Compiles each kernel file once for every target and precision (lib/device/kernel.h), into kernels/FLAVOUR/PRECISION/.
# A flavour is a way to fill a target's tables: with its real code, with a simulation, or with nothing.

bits_double = 64
bits_single = 32
bits_half = 16

kernel_objects = $(foreach flavour,$(1), \
  $(foreach precision,double single half,$(KERNELS:%.c=kernels/$(flavour)/$(precision)/%.lo)) \
  $(foreach precision,single half,$(NARROW_KERNELS:%.c=kernels/$(flavour)/$(precision)/%.lo)) \
  $(INTEGER_KERNELS:%.c=kernels/$(flavour)/half/%.lo) \
  $(DOUBLE_KERNELS:%.c=kernels/$(flavour)/double/%.lo))

# A kernel's vectors are passed only between inlined functions, so their calling convention is of no concern.
compile_for_cpu = $(LTCOMPILE) -Wno-psabi $(KERNEL_WARNINGS) -fno-math-errno

compile_scalar = $(compile_for_cpu) -DTARGET_LANES=1
compile_neon = $(compile_for_cpu) -DTARGET_LANES=4 $(VECTOR_CFLAGS)
compile_avx2 = $(compile_for_cpu) -DTARGET_LANES=8 -mavx2 -mfma $(VECTOR_CFLAGS)
compile_avx512 = $(compile_for_cpu) -DTARGET_LANES=16 $(AVX512_FLAGS) $(VECTOR_CFLAGS)
compile_absent = $(compile_scalar) -DTARGET_ABSENT -O0
compile_cuda = $(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile $(srcdir)/build-aux/nvcc-for-libtool $(NVCC) \
  -I$(srcdir) -DTARGET_LANES=1 -DGPU_LAYOUT $(CUDA_ARCH_FLAGS) $(NVCC_WARNINGS) $(NVCCFLAGS)

# The simulated device compiles them as nvcc does: as C++ that links from C.
compile_simulated-cuda = $(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile $(CC) -x c++ -std=c++17 -fno-exceptions \
  -fno-threadsafe-statics $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(CPPFLAGS) $(filter-out -std=%,$(AM_CFLAGS)) \
  $(CFLAGS) -Wno-missing-field-initializers $(KERNEL_WARNINGS) -fno-math-errno -DTARGET_LANES=1 -DGPU_LAYOUT \
  -I$(srcdir)/tests/simulated -include tests/simulated/cuda_language.h
# See tests/simulated/accesses.h. More optimisation would merge accesses that a GPU makes one by one.
compile_traced-cuda = $(filter-out --coverage,$(compile_simulated-cuda)) -DTRACED=true -fno-sanitize=all -fsanitize=thread -O1

# $(1) is a flavour, TARGET or KIND-TARGET, $(2) a precision, and $(3) the source's suffix.
define kernel_rule
kernels/$(1)/$(2)/%.lo: %.$(3)
	@$$(MKDIR_P) $$(@D)
	$$(AM_V_CC)$$(or $$(compile_$(1)),$$(compile_absent)) -DSTORAGE_BITS=$$(bits_$(2)) \
	  -DINSTANCE=$(lastword $(subst -, ,$(1)))_$(2) -MMD -MP -MT $$@ -MF $$(@:.lo=.d) -c -o $$@ $$<
endef

flavours = $(CPU_FLAVOURS) $(GPU_FLAVOUR) simulated-cuda traced-cuda
$(foreach flavour,$(flavours),$(foreach precision,double single half, \
  $(eval $(call kernel_rule,$(flavour),$(precision),c))))
$(foreach flavour,simulated-cuda traced-cuda,$(eval $(call kernel_rule,$(flavour),single,cu)))

libcore.la: $(call kernel_objects,$(CPU_FLAVOURS))
libgpu.la: $(call kernel_objects,$(GPU_FLAVOUR))
tests/libsimulated.la: $(call kernel_objects,simulated-cuda)
tests/libtraced.la: $(call kernel_objects,traced-cuda)

-include $(patsubst %.lo,%.d,$(call kernel_objects,$(flavours)) $(call specimens,simulated-cuda traced-cuda))
