if(REFOPS_IMPORTERS)
  refops_fuzzer(fuzz-onnx RefOpsImport)
  refops_fuzzer(fuzz-tflite RefOpsImport)
endif()
