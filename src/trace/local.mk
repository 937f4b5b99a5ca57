libcore_la_SOURCES += src/trace/opcode.c src/trace/opcode.h src/trace/reader.c
