// What mlir-opt's --load-dialect-plugin and --load-pass-plugin look for.

#include "RefOps/Pipelines/Pipelines.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {
      MLIR_PLUGIN_API_VERSION, "RefOps", REFOPS_VERSION,
      [](DialectRegistry *registry) { ref::registerRefDialects(*registry); }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "RefOps", REFOPS_VERSION,
          ref::registerRefPasses};
}
