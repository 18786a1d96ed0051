// A frontend that knows only MLIR's C API parses a ref program and lowers it.

#include "RefOps/CAPI/Dialect.h"

#include "mlir-c/Pass.h"

#include <stdio.h>

static void print(MlirStringRef text, void *stream) {
  fwrite(text.data, 1, text.length, stream);
}

int main(void) {
  MlirContext context = mlirContextCreate();
  MlirDialectHandle handle = mlirGetDialectHandle__ref__();
  print(mlirDialectGetNamespace(mlirDialectHandleLoadDialect(handle, context)),
        stdout);

  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterRefDialects(registry);
  mlirRegisterRefPasses();
  mlirContextAppendDialectRegistry(context, registry);
  MlirModule module = mlirModuleCreateParse(
      context, mlirStringRefCreateFromCString(
                   "!t = tensor<4xi1> func.func @both(%p: !t, %q: !t) -> !t {"
                   "  %y = ref.logical_binary and %p, %q : (!t, !t) -> !t"
                   "  return %y : !t }"));
  MlirPassManager passes = mlirPassManagerCreate(context);
  MlirOperation top = mlirModuleGetOperation(module);
  int status =
      mlirLogicalResultIsFailure(mlirOpPassManagerAddPipeline(
          mlirPassManagerGetAsOpPassManager(passes),
          mlirStringRefCreateFromCString("ref-to-llvm"), print, stderr)) ||
      mlirLogicalResultIsFailure(mlirPassManagerRunOnOp(passes, top));
  puts("");
  mlirOperationPrint(top, print, stdout);

  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
  mlirDialectRegistryDestroy(registry);
  mlirContextDestroy(context);
  return status;
}
