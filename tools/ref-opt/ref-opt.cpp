// mlir-opt with the ref dialect, its passes and its pipeline.

#include "RefOps/Pipelines/Pipelines.h"

#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::registerAllPasses();
  mlir::ref::registerRefDialects(registry);
  mlir::ref::registerRefPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "RefOps optimizer driver\n", registry));
}
