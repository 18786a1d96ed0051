#include "RefOps/CAPI/Dialect.h"

#include "RefOps/Dialect/RefOps.h"
#include "RefOps/Pipelines/Pipelines.h"

#include "mlir/CAPI/Registration.h"

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Ref, ref, mlir::ref::RefDialect)

void mlirRegisterRefDialects(MlirDialectRegistry registry) {
  mlir::ref::registerRefDialects(*unwrap(registry));
}

void mlirRegisterRefPasses() { mlir::ref::registerRefPasses(); }
