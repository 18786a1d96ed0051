if(NOT REFOPS_IMPORTERS)
  refops_library(Import SOURCES Format.cpp NoImporters.cpp USES RefOps::Dialect)
  return()
endif()

find_package(FlatBuffers REQUIRED CONFIG)
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED CONFIG)

set(schema ${CMAKE_CURRENT_SOURCE_DIR}/TFLite/Schema.fbs)
add_custom_command(OUTPUT TFLite/Schema_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums -o TFLite ${schema}
  DEPENDS ${schema}
  VERBATIM)

refops_library(Import
  SOURCES Format.cpp Import.cpp Refusal.cpp
    Builders/Broadcast.cpp Builders/Elementwise.cpp Builders/Finish.cpp
    Builders/GraphBuilder.cpp Builders/Known.cpp Builders/Normalization.cpp
    Builders/Products.cpp Builders/Quantization.cpp Builders/Range.cpp
    Builders/Reductions.cpp Builders/Scalars.cpp Builders/Shapes.cpp
    Builders/Slices.cpp
    Onnx/MathOps.cpp Onnx/Model.cpp Onnx/Node.cpp Onnx/QuantizedOps.cpp
    Onnx/ShapeOps.cpp Onnx/Tensors.cpp
    TFLite/MathOps.cpp TFLite/Model.cpp TFLite/ShapeOps.cpp TFLite/Tensors.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/TFLite/Schema_generated.h
  USES RefOps::Dialect RefOps::Support RefOps::Tensor)
# Reading a FlatBuffer takes headers alone.
target_link_libraries(RefOpsImport PRIVATE
  $<BUILD_INTERFACE:flatbuffers::flatbuffers> onnx_proto)
