ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/src -Isrc $(DEPS_CFLAGS:-I%=-isystem %)
AM_CFLAGS = -std=c11 -Wall -Wextra -fno-semantic-interposition

include_HEADERS = include/bankcheck.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = bankcheck.pc

# The command and the tests link the core directly; the shared library exports only the header.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES =

lib_LTLIBRARIES = libbankcheck.la
libbankcheck_la_SOURCES =
libbankcheck_la_LIBADD = libcore.la $(DEPS_LIBS)
libbankcheck_la_LDFLAGS = -version-info 0:0:0 -export-symbols-regex '^bankcheck_'

bin_PROGRAMS = bankcheck
bankcheck_SOURCES = src/cli/arguments.c src/cli/cleanup.c src/cli/cli.h src/cli/main.c src/cli/output.c
bankcheck_LDADD = libcore.la $(ARCHIVES) $(DEPS_LIBS)

check_PROGRAMS =
EXTRA_PROGRAMS =
TESTS = $(check_PROGRAMS)
EXTRA_DIST = LICENSE bootstrap docs examples
CLEANFILES = $(EXTRA_PROGRAMS)
dist_man_MANS = man/bankcheck.1 man/bankcheck-report.5
BENCHES =

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = src/cli/completion/bankcheck
dist_pkgdata_DATA = src/result/report.schema.json
dist_doc_DATA = README.md CHANGELOG.md

install-data-local:
	cd $(srcdir) && find docs examples -type f | while read -r file; do \
	    $(MKDIR_P) "$(DESTDIR)$(docdir)/$${file%/*}" && \
	    $(INSTALL_DATA) "$$file" "$(DESTDIR)$(docdir)/$$file" || exit; \
	done
uninstall-local:
	rm -rf "$(DESTDIR)$(docdir)/docs" "$(DESTDIR)$(docdir)/examples"

# A file that the program carries is included as the list of its bytes, and a NUL.
EMBEDDED = src/format/report.css src/format/report.js src/read/source/prelude.cuh \
	src/read/source/host.cuh src/read/source/limits.cuh src/read/source/torch.cuh \
	src/read/amd/prelude.hip
BUILT_SOURCES = $(EMBEDDED:=.inc)
EXTRA_DIST += $(EMBEDDED)
CLEANFILES += $(BUILT_SOURCES)
$(BUILT_SOURCES): %.inc: %
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { od -An -v -td1 $< | sed 's/[0-9][0-9]*/&,/g'; echo 0; } >$@

include src/local.mk
include src/read/source/local.mk
include src/read/trace/local.mk
include src/read/nvidia/local.mk
include src/read/amd/local.mk
include src/record/local.mk
include tests/local.mk
include tests/patch/local.mk

bench: all $(EXTRA_PROGRAMS)
	@for script in $(BENCHES); do $(AM_TESTS_ENVIRONMENT) bash $(srcdir)/$$script || exit; done
.PHONY: bench
