refops_command(ref-compile compileMain ref-compile.cpp)
