#include "FuzzImport.h"

extern "C" int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
  fuzzImport({bytes, size}, "no-such-folder/model.gguf");
  return 0;
}
