libcore_la_SOURCES += src/sass/reader.c
