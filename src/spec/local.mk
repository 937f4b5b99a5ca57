libcore_la_SOURCES += src/spec/reader.c
