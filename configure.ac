AC_INIT([bankcheck], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl The lane loops count on the vectoriser.
: ${CFLAGS="-O3 -g"}
AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])

PKG_CHECK_MODULES([DEPS], [glib-2.0 >= 2.72 jansson >= 2.11 libelf zlib liblzma libzstd liblz4 libxxhash
  msgpack yaml-0.1])
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([make check needs the Check library])])
dnl Not probed: under -Werror the probe clashes with the built-in declarations.
LIBS="-lm $LIBS"
AC_SEARCH_LIBS([csv_parse], [csv], [], [AC_MSG_ERROR([libcsv is missing])])
dnl The static libsupc++ comes first, as it spares each run the loading of all of libstdc++.
AC_SEARCH_LIBS([__cxa_demangle], [supc++ c++abi stdc++], [],
  [AC_MSG_ERROR([the C++ runtime library, which demangles names, is missing])])

dnl Loading these would take a fifth of a small run. The shared library never has them built in.
AC_ARG_ENABLE([archives], [AS_HELP_STRING([--disable-archives],
  [link the command to shared libraries only, as a distribution would])])
ARCHIVES='-l:libjansson.a -l:libelf.a -l:libz.a -l:liblzma.a -l:libzstd.a -l:liblz4.a'
ARCHIVES="$ARCHIVES -l:libxxhash.a -l:libmsgpackc.a -l:libyaml.a"
all_libs=$LIBS
LIBS="$ARCHIVES $DEPS_LIBS $LIBS"
AS_IF([test "$enable_archives" = no], [ARCHIVES=],
  [AC_LINK_IFELSE([AC_LANG_CALL([], [elf_compress])], [], [ARCHIVES=])])
LIBS=$all_libs
AC_SUBST([ARCHIVES])

AC_CHECK_FUNCS([mallopt memrchr])

AC_CACHE_CHECK([for a Python with jsonschema], [ac_cv_path_PYTHON],
  [AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
    [AS_IF([$ac_path_PYTHON -c 'import jsonschema' 2>/dev/null],
      [ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:])],
    [ac_cv_path_PYTHON=python3])])
AC_SUBST([PYTHON], [$ac_cv_path_PYTHON])

dnl Recordings by third parties are not ours to distribute, so most checkouts lack them.
AM_CONDITIONAL([HAVE_TRACE_SAMPLES], [test -d "$srcdir/../shared/traces"])

AC_CONFIG_FILES([Makefile bankcheck.pc])
AC_OUTPUT
