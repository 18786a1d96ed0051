#include "RefOps/Loader/Loader.h"

#include "Engine/ProgramImpl.h"
#include "RefOps/Import/Import.h"
#include "Tensor/Text.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace refops;

llvm::Expected<Program> refops::parseProgram(llvm::StringRef bytes,
                                             llvm::StringRef path) {
  if (!mlir::ref::isModelFile(bytes, path))
    return parseMlir(bytes, path);
  return readProgram(path, [&](mlir::MLIRContext &context) {
    return mlir::ref::importModel(bytes, path, &context);
  });
}

llvm::Expected<Program> refops::loadProgram(llvm::StringRef path) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!file)
    return llvm::createFileError(printable(path), file.getError());
  return parseProgram((*file)->getBuffer(), path);
}
