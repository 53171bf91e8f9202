dnl Sets LAPACK_LIBS to the first choice that links. Quiver calls two routines, with integers of 32 bits.
AC_DEFUN([QV_FIND_LAPACK], [
AC_ARG_VAR([LAPACK_LIBS], [flags to link LAPACK (default: the compiler's own, or the first of the usual names)])
AC_MSG_CHECKING([for LAPACK])
AS_IF([test -n "$LAPACK_LIBS"], [set x "$LAPACK_LIBS"],
  [set x "" "$($PKG_CONFIG --libs lapack 2>/dev/null)" -llapack -lopenblas -lflexiblas -lmkl_rt])
shift
saved_LIBS=$LIBS has_lapack=no
for LAPACK_LIBS; do
  LIBS="$LAPACK_LIBS $saved_LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[void zheevd_(void), dstev_(void);]], [[zheevd_(); dstev_();]])], [has_lapack=yes; break])
done
LIBS=$saved_LIBS
AC_MSG_RESULT([$has_lapack])
AS_IF([test $has_lapack = no],
  [AC_MSG_ERROR([LAPACK was not found: install it (liblapack-dev on Debian), or give LAPACK_LIBS])])
])
