if(NOT REFOPS_IMPORTERS)
  refops_library(Import SOURCES Format.cpp Import.cpp NoImporters.cpp
    USES RefOps::Dialect RefOps::Tensor)
  return()
endif()

find_package(FlatBuffers REQUIRED CONFIG)
find_path(REFOPS_PROTOZERO_DIR protozero/pbf_reader.hpp REQUIRED)

set(schema ${CMAKE_CURRENT_SOURCE_DIR}/TFLite/Schema.fbs)
add_custom_command(
  OUTPUT TFLite/Schema_generated.h TFLite/Schema_bfbs_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums --binary --schema
    --bfbs-gen-embed -o TFLite ${schema}
  DEPENDS ${schema}
  VERBATIM)

refops_library(Import
  SOURCES Format.cpp Import.cpp LayerOrder.cpp ModelFile.cpp Refusal.cpp
    Builders/Attention.cpp Builders/BlockWeights.cpp Builders/Branch.cpp
    Builders/Broadcast.cpp Builders/Convolution.cpp Builders/Einsum.cpp
    Builders/Elementwise.cpp Builders/Finish.cpp Builders/Forest.cpp
    Builders/Fourier.cpp Builders/Gather.cpp Builders/GraphBuilder.cpp
    Builders/Known.cpp Builders/Loop.cpp Builders/Normalization.cpp
    Builders/Padding.cpp Builders/Pooling.cpp Builders/Products.cpp
    Builders/Quantization.cpp Builders/Random.cpp Builders/Range.cpp
    Builders/Recurrence.cpp Builders/Reductions.cpp Builders/Repeat.cpp
    Builders/Sampling.cpp Builders/Scalars.cpp Builders/Scan.cpp
    Builders/Selection.cpp Builders/Sequence.cpp Builders/Shapes.cpp
    Builders/Shuffles.cpp Builders/Slices.cpp Builders/Suppression.cpp
    Builders/TopK.cpp Builders/Tournament.cpp Builders/TransposedSums.cpp
    Builders/WindowSums.cpp Builders/Windows.cpp
    Gguf/Archive.cpp Gguf/Decoder.cpp Gguf/Design.cpp Gguf/Model.cpp
    Onnx/Activations.cpp Onnx/AttentionOps.cpp Onnx/BlockOps.cpp
    Onnx/ContribOps.cpp Onnx/GroupQueryAttention.cpp Onnx/IndexOps.cpp
    Onnx/Labels.cpp Onnx/LoopOps.cpp Onnx/MathOps.cpp Onnx/Messages.cpp
    Onnx/MlOps.cpp Onnx/Model.cpp Onnx/Node.cpp Onnx/Ops.cpp Onnx/Paths.cpp
    Onnx/ProductOps.cpp Onnx/Quantization.cpp Onnx/QuantizedOps.cpp
    Onnx/RandomOps.cpp Onnx/RecurrentOps.cpp Onnx/ReductionOps.cpp
    Onnx/ResizeOps.cpp Onnx/SamplingOps.cpp Onnx/Scope.cpp Onnx/SequenceOps.cpp
    Onnx/ShapeOps.cpp Onnx/SignalOps.cpp Onnx/SvmOps.cpp Onnx/Tensors.cpp
    Onnx/TreeOps.cpp Onnx/WindowOps.cpp
    TFLite/Blocks.cpp TFLite/ComplexOps.cpp TFLite/DetectionOps.cpp
    TFLite/DynamicRange.cpp TFLite/ImageOps.cpp TFLite/IndexOps.cpp
    TFLite/LayerOps.cpp TFLite/MathOps.cpp TFLite/Model.cpp TFLite/Options.cpp
    TFLite/RecurrentOps.cpp TFLite/ShapeOps.cpp TFLite/Subgraph.cpp
    TFLite/Tensors.cpp TFLite/Variables.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/TFLite/Schema_generated.h
  USES RefOps::Conversion RefOps::Dialect RefOps::IR RefOps::Tensor)
# Both readers are headers alone, so a host's own protobuf cannot clash.
target_link_libraries(RefOpsImport PRIVATE
  $<BUILD_INTERFACE:flatbuffers::flatbuffers>)
target_include_directories(RefOpsImport SYSTEM PRIVATE ${REFOPS_PROTOZERO_DIR})
