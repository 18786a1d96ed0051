// Whatever parses as .npy must survive being written and read again.

#include "RefOps/Tensor/Npy.h"
#include "Tensor/Compare.h"
#include "Tensor/Convert.h"

using namespace refops;

extern "C" int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
  llvm::Expected<Tensor> tensor = parseNpy(llvm::StringRef(bytes, size));
  if (llvm::errorToBool(tensor.takeError()))
    return 0;
  std::string written;
  llvm::raw_string_ostream out(written);
  writeNpy(*tensor, out);
  llvm::ExitOnError check;
  check(compare(check(parseNpy(written)), *tensor, 0, 0));

  auto type = static_cast<ElementType>(
      size % (static_cast<size_t>(ElementType::F64) + 1));
  llvm::consumeError(convert(std::move(*tensor), type).takeError());
  return 0;
}
