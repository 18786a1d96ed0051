# What cmake --install puts in place, and the Debian package of it.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

get_property(libraries GLOBAL PROPERTY REFOPS_LIBRARIES)
set(tools ref-compile ref-opt ref-runner)
# Our files do not load each other, so only MLIR's folder is searched, and the
# prefix can move.
set_target_properties(${tools} RefOpsCAPI RefOpsPlugin PROPERTIES
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${libraries} ${tools} RefOpsPlugin EXPORT RefOpsExports
  LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/
  TYPE INCLUDE
  FILES_MATCHING PATTERN *.h PATTERN *.h.inc PATTERN *.td)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/refops)
install(FILES benchmarks/results.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/refops/benchmarks)
install(FILES CHANGELOG.md README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/refops)

set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/RefOps)
set(config ${PROJECT_BINARY_DIR}/cmake/RefOpsConfig)
configure_package_config_file(cmake/RefOpsConfig.cmake.in ${config}.cmake
  INSTALL_DESTINATION ${destination} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(${config}Version.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES ${config}.cmake ${config}Version.cmake DESTINATION ${destination})
install(EXPORT RefOpsExports NAMESPACE RefOps:: DESTINATION ${destination})

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The RefOps project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY
  "MLIR compiler for dense networks and small transformers")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Runs .tflite, .circle, .onnx and MLIR programs on the CPU, or compiles them to
object files. Holds the commands, libraries, headers and mlir-opt plugin.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_STRIP_FILES ON)
# What dpkg-shlibdeps does not see: libLLVM, which it reaches through a link,
# OpenMP, which threaded objects link, and all that find_package(RefOps) needs.
set(depends libllvm22 libomp-22-dev libmlir-22-dev llvm-22-dev mlir-22-tools)
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
include(CPack)
