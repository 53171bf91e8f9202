dnl MPI, and an HDF5 that was built for it. Open MPI's handles are pointers, and those of MPICH and its kin are
dnl integers, so a mixture may link and then crash.

dnl QV_PREFIX_FLAGS(NAME, prefix, library, header): sets the flags that pkg-config would, or leaves qv_lib empty.
AC_DEFUN([QV_PREFIX_FLAGS], [
  qv_lib=
  for folder in "$2/lib" "$2/lib64"; do
    for file in "$folder/lib$3.so" "$folder/lib$3.a"; do
      test ! -f "$file" || test ! -f "$2/include/$4" || qv_lib=$folder
    done
  done
  test -z "$qv_lib" || $1_CFLAGS="-I$2/include" $1_LIBS="-L$qv_lib -Wl,-rpath,$qv_lib -l$3"])

dnl QV_WITH_PREFIX(name, NAME): the argument --with-name=PREFIX.
AC_DEFUN([QV_WITH_PREFIX], [AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=PREFIX], [use the $2 that is installed there])], [
  AS_CASE([$withval], [no], [AC_MSG_ERROR([Quiver needs $2])], [yes], [], [
    QV_PREFIX_FLAGS([$2], [$withval], [$1], [$1.h])
    AS_IF([test -z "$qv_lib"],
      [AC_MSG_ERROR([$withval lacks include/$1.h or lib/lib$1: set $2_CFLAGS and $2_LIBS in its place])])])])])

dnl QV_MPI_FAMILY(variable): sets it to the family of mpi.h, by Debian's name for that.
AC_DEFUN([QV_MPI_FAMILY],
  [AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[return OPEN_MPI;]])], [$1=openmpi], [$1=mpich])])

dnl With CC=mpicc, or a Cray wrapper, MPI needs no flags. Sets mpi_family.
AC_DEFUN([QV_FIND_MPI], [
  QV_WITH_PREFIX([mpi], [MPI])
  AC_CHECK_FUNC([MPI_Init], [], [PKG_CHECK_MODULES([MPI], [mpi-c], [],
    [PKG_CHECK_MODULES([MPI], [ompi-c], [], [PKG_CHECK_MODULES([MPI], [mpich], [],
      [AC_MSG_ERROR([no MPI: give --with-mpi=PREFIX, CC=mpicc, or MPI_CFLAGS and MPI_LIBS])])])])])
  saved_CPPFLAGS=$CPPFLAGS
  QV_MPI_FAMILY([compilers_family])
  CPPFLAGS="$CPPFLAGS $MPI_CFLAGS"
  QV_MPI_FAMILY([mpi_family])
  CPPFLAGS=$saved_CPPFLAGS
  AS_IF([test "$ac_cv_func_MPI_Init" = yes && test $compilers_family != $mpi_family],
    [AC_MSG_ERROR([$CC is not built for this MPI ($MPI_CFLAGS), and brings another: give only one of them])])])

dnl An HDF5 beside the given MPI comes first, as its headers will.
AC_DEFUN([QV_FIND_HDF5], [
  QV_WITH_PREFIX([hdf5], [HDF5])
  hdf5_advice="give --with-hdf5=PREFIX, or HDF5_CFLAGS and HDF5_LIBS (Debian's MPI has libhdf5-$mpi_family-dev)"
  AS_IF([test -z "$HDF5_CFLAGS$HDF5_LIBS" && test -d "$with_mpi"], [QV_PREFIX_FLAGS([HDF5], [$with_mpi], [hdf5], [hdf5.h])])
  PKG_CHECK_MODULES([HDF5], [hdf5-$mpi_family], [],
    [PKG_CHECK_MODULES([HDF5], [hdf5], [], [AC_MSG_ERROR([no HDF5: $hdf5_advice])])])
  saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
  CPPFLAGS="$CPPFLAGS $MPI_CFLAGS $HDF5_CFLAGS"
  AC_CHECK_DECL([H5Pset_fapl_mpio], [], [AC_MSG_ERROR([this HDF5 is not parallel: $hdf5_advice])], [[#include <hdf5.h>]])
  LIBS="$HDF5_LIBS $MPI_LIBS $LIBS"
  QV_MATCH_HDF5
  CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS])

dnl The linker lists the files that it takes. An HDF5 for Open MPI names its symbols, and no other does. HDF5's flags
dnl or the compiler may also bring a second MPI, which would displace the one that was asked for.
AC_DEFUN([QV_MATCH_HDF5], [
  AC_MSG_CHECKING([whether HDF5 was built for this MPI])
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <hdf5.h>]], [[return H5Pset_fapl_mpio(0, MPI_COMM_WORLD, MPI_INFO_NULL);]])],
    [linked=$(eval "$CC -o conftest $CFLAGS $CPPFLAGS $LDFLAGS conftest.c $LIBS -Wl,--trace" 2>&1 |
      tr '()' '\n\n' | grep '^/')],
    [AC_MSG_ERROR([HDF5 ($HDF5_LIBS) does not link, and may not be built for this MPI: $hdf5_advice])])
  hdf5_library=$(echo "$linked" | grep '/libhdf5[[^/]]*$' | grep -v '_hl[[^/]]*$' | sed 1q)
  AS_IF([test ! -f "$hdf5_library"], [hdf5_family=$mpi_family],
    [grep -q ompi_mpi_ "$hdf5_library"], [hdf5_family=openmpi], [hdf5_family=mpich])
  AS_IF([test $hdf5_family != $mpi_family],
    [AC_MSG_ERROR([$hdf5_library is not built for this MPI, which is of the $mpi_family family: $hdf5_advice])])
  mpi_libraries=$(echo "$linked" | grep -E '/libmpi(ch)?\.so' | xargs -r realpath |
    sed 's|.*/||; s|\(\.so\.[[0-9]]*\).*|\1|' | sort -u | xargs)
  AS_CASE([$mpi_libraries], [*" "*],
    [AC_MSG_ERROR([two MPIs would be linked ($mpi_libraries): HDF5 or $CC is not built for this MPI; $hdf5_advice])])
  AC_MSG_RESULT([yes])])
