/* The dialect and its passes, for frontends that use MLIR's C API. */

#ifndef REFOPS_CAPI_DIALECT_H
#define REFOPS_CAPI_DIALECT_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Declares mlirGetDialectHandle__ref__. */
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Ref, ref);

/* Adds the dialect, and every other that its lowering needs. */
MLIR_CAPI_EXPORTED void mlirRegisterRefDialects(MlirDialectRegistry registry);

/* Lets mlirParsePassPipeline find ref-to-llvm and the other passes. */
MLIR_CAPI_EXPORTED void mlirRegisterRefPasses(void);

#ifdef __cplusplus
}
#endif

#endif /* REFOPS_CAPI_DIALECT_H */
