find_program(REFOPS_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_subdirectory(Differential)

add_custom_target(check-refops
  COMMAND ${REFOPS_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS ref-opt ref-differential
  USES_TERMINAL)
