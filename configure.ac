AC_PREREQ([2.69])
AC_INIT([Quiver], [1.1.0], [], [quiver])
AC_CONFIG_SRCDIR([api/quiver.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

: "${CFLAGS=-O2 -g}"
AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
LT_INIT([disable-static pic-only])
AC_OPENMP
AS_IF([test "$ac_cv_prog_c_openmp" = unsupported], [AC_MSG_ERROR([$CC has no OpenMP])])

dnl gcc spills less in the hop when it schedules before it assigns registers. clang warns of each loop that it
dnl cannot unroll before inlining, and of the kernels of an absent target. If it may fuse across expressions, it
dnl rounds differently in the hops of one column and of a batch.
AC_CHECK_DECL([__clang__],
  [FP_CONTRACT=on KERNEL_WARNINGS="-Wno-pass-failed -Wno-unneeded-internal-declaration"],
  [FP_CONTRACT=fast
   test "$enable_sanitizers" = yes || VECTOR_CFLAGS="-fschedule-insns -fsched-pressure"])
AC_SUBST([FP_CONTRACT])
AC_SUBST([KERNEL_WARNINGS])

dnl g++ may link clang's objects, and its -fopenmp does not bring LLVM's runtime.
llvm_libraries=$(realpath "$($CC -print-resource-dir 2>/dev/null)/../.." 2>/dev/null)
AS_IF([test "$ac_cv_have_decl___clang__" = yes && test -f "$llvm_libraries/libomp.so"],
  [OPENMP_LIBS="-L$llvm_libraries -lomp"])
AC_SUBST([OPENMP_LIBS])
AC_SUBST([VECTOR_CFLAGS])

PKG_PROG_PKG_CONFIG
m4_include([packaging/mpi.m4])
QV_FIND_MPI
QV_FIND_HDF5
m4_include([packaging/lapack.m4])
QV_FIND_LAPACK
PKG_CHECK_MODULES([XML], [libxml-2.0])
PKG_CHECK_MODULES([ZLIB], [zlib])
AC_ARG_WITH([hwloc], [AS_HELP_STRING([--without-hwloc], [do not pair ranks with their nearest GPUs (default: if it is found)])])
hwloc=no HAVE_HWLOC=0
AS_IF([test "$with_hwloc" != no], [PKG_CHECK_MODULES([HWLOC], [hwloc >= 2], [hwloc=yes HAVE_HWLOC=1],
  [AS_IF([test -n "$with_hwloc"], [AC_MSG_ERROR([hwloc 2 was asked for, but pkg-config does not find it])])])])
AC_SUBST([HAVE_HWLOC])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([without CMocka, make check cannot run])])
dnl CMocka 2 deprecates assertions whose successors CMocka 1 lacks.
CMOCKA_CFLAGS="$CMOCKA_CFLAGS -Wno-deprecated-declarations"

AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda@<:@=PREFIX@:>@],
  [build for NVIDIA GPUs (default: if nvcc is found); --without-cuda is the build for CPUs and Xeon Phi])],
  [], [with_cuda=auto])
AC_ARG_WITH([cuda-arch], [AS_HELP_STRING([--with-cuda-arch=LIST],
  [compute capabilities to compile for; the last is also kept as PTX (default: "80 90")])],
  [], [with_cuda_arch="80 90"])
AC_ARG_VAR([NVCC], [the CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [more flags for it])
AC_ARG_VAR([CUDA_LIBS], [flags to link the CUDA runtime (default: its static library)])
AS_CASE([$with_cuda],
  [no], [NVCC=],
  [auto|yes], [AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:/usr/local/cuda/bin])],
  [AC_PATH_PROG([NVCC], [nvcc], [], [$with_cuda/bin])])
AS_IF([test -n "$NVCC"], [
  cuda_prefix=$(dirname "$(dirname "$(readlink -f "$NVCC")")")
  test "$cuda_prefix" = /usr || CUDA_CFLAGS="-isystem $cuda_prefix/include"
  : "${CUDA_LIBS:=-L$cuda_prefix/lib64 -L$cuda_prefix/lib -lcudart_static -ldl -lrt -lpthread}"
  for arch in $(echo "$with_cuda_arch" | sed 's/sm_//g; s/,/ /g'); do
    CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$arch,code=sm_$arch"
  done
  CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$arch,code=compute_$arch"
  cuda_summary="$NVCC, for $with_cuda_arch"
], [test "$with_cuda" = no || test "$with_cuda" = auto], [cuda_summary=no],
  [AC_MSG_ERROR([CUDA was asked for, but nvcc was not found])])
AC_SUBST([CUDA_CFLAGS])
AC_SUBST([CUDA_ARCH_FLAGS])
AM_CONDITIONAL([CUDA], [test -n "$NVCC"])
AM_CONDITIONAL([X86], [test "$host_cpu" = x86_64])

AC_ARG_WITH([chroma], [AS_HELP_STRING([--with-chroma=PREFIX], [build the plug-in for the Chroma that is installed there])],
  [], [with_chroma=no])
AC_ARG_VAR([CHROMA_CXXFLAGS], [more flags for the plug-in])
AS_IF([test "$with_chroma" != no], [
  AS_IF([test "$with_chroma" = yes], [chroma_path=$PATH], [chroma_path=$with_chroma/bin])
  AC_PATH_PROG([CHROMA_CONFIG], [chroma-config], [], [$chroma_path])
  AS_IF([test -z "$CHROMA_CONFIG"], [AC_MSG_ERROR([chroma-config was not found in $chroma_path; for a Chroma that CMake installed, see docs/plugin.md])])])
AM_CONDITIONAL([CHROMA], [test "$with_chroma" != no])

AC_ARG_WITH([milc], [AS_HELP_STRING([--with-milc=SOURCE], [build the plug-in for the MILC whose source is there])],
  [], [with_milc=no])
AS_IF([test "$with_milc" != no], [
  AS_IF([test ! -f "$with_milc/include/imp_ferm_links.h"],
    [AC_MSG_ERROR([--with-milc needs the full path of MILC's source folder, which holds include/imp_ferm_links.h])])
  MILC_SOURCE=$(cd "$with_milc" && pwd)])
AC_SUBST([MILC_SOURCE])
AM_CONDITIONAL([MILC], [test "$with_milc" != no])

AC_ARG_WITH([lime], [AS_HELP_STRING([--with-lime=PREFIX], [frame the programs' LIME records with USQCD's c-lime])],
  [], [with_lime=no])
AS_IF([test "$with_lime" != no], [
  LIME_LIBS=-llime
  test "$with_lime" = yes || LIME_CFLAGS="-isystem $with_lime/include" LIME_LIBS="-L$with_lime/lib -llime"
  saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
  CPPFLAGS="$CPPFLAGS $LIME_CFLAGS" LIBS="$LIME_LIBS $LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <lime.h>]], [[limeDestroyReader(limeCreateReader(stdin));]])], [],
    [AC_MSG_ERROR([USQCD's c-lime was not found with --with-lime=$with_lime; Debian's liblime-dev is another library])])
  CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS])
AC_SUBST([LIME_CFLAGS])
AC_SUBST([LIME_LIBS])
AM_CONDITIONAL([C_LIME], [test "$with_lime" != no])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers],
  [for tests: ASan and UBSan, and the 16 lanes of AVX-512 compiled for AVX2, so that any x86 CPU runs them])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])
AM_CONDITIONAL([SANITIZERS], [test "$enable_sanitizers" = yes])

AC_CONFIG_LINKS([quiver-plot:python/quiver-plot])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AC_MSG_NOTICE([Quiver $PACKAGE_VERSION will be built with
  compiler:    $CC $CFLAGS
  MPI:         ${MPI_LIBS:-that of $CC}
  HDF5:        $HDF5_LIBS
  LAPACK:      ${LAPACK_LIBS:-that of $CC}
  CUDA:        $cuda_summary
  hwloc:       $hwloc
  c-lime:      $with_lime
  Chroma:      $with_chroma
  MILC:        $with_milc
  libraries:   shared $enable_shared, static $enable_static
  installs in: $prefix])
