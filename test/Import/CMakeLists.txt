if(NOT REFOPS_IMPORTERS OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()

# Imported targets are seen only in the folder that finds them.
find_package(FlatBuffers REQUIRED CONFIG)
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED CONFIG)

refops_fuzzer(fuzz-onnx RefOpsImport)
refops_fuzzer(fuzz-tflite RefOpsImport)
# For the header that flatc writes.
add_dependencies(RefOpsImportFuzzed RefOpsImport)
