// Whatever parses as a literal must print as text that reads back the same.

#include "Tensor/Compare.h"
#include "Tensor/Limits.h"
#include "Tensor/Text.h"

using namespace refops;

/// A few characters can rightly ask for gigabytes, which would stall the
/// search.
static bool isLarge(llvm::StringRef text) {
  llvm::Expected<Shape> shape =
      parseShape(text.split('=').first.rsplit('x').first);
  if (llvm::errorToBool(shape.takeError()))
    return false;
  return llvm::expectedToOptional(tensorBytes(*shape, 1)).value_or(0) > 1000;
}

extern "C" int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
  llvm::StringRef text(bytes, size);
  if (isLarge(text))
    return 0;
  llvm::Expected<Tensor> tensor = parseLiteral(text);
  if (llvm::errorToBool(tensor.takeError()))
    return 0;
  std::string printed = toString(tensor->shape(), tensor->type()) + "=";
  llvm::raw_string_ostream out(printed);
  printTensor(*tensor, out);
  llvm::ExitOnError check;
  check(compare(check(parseLiteral(printed)), *tensor, 0, 0));
  return 0;
}
