libcore_la_SOURCES += src/trace/reader.c
