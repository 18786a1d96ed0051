// llvm/Frontend/OpenMP/OMPKinds.def has the signatures. Each starts with a
// source location, and most go on with the thread's number.

#include "Backend/OpenMP.h"

#include "System/Team.h"
#include "Target/NextPart.h"

#include "llvm/ADT/StringSwitch.h"

#include <cstdarg>

using namespace refops;

/// For the calling thread's next region.
static thread_local int32_t threadsWanted = 1;

static int32_t threadNumber(void *) { return indexInTeam(); }

static void wantThreads(void *, int32_t, int32_t count) {
  threadsWanted = count;
}

using Region = void (*)(int32_t *thread, int32_t *boundThread, void *captured);

/// MLIR passes all that a region captures as one structure.
// NOLINTNEXTLINE(modernize-avoid-variadic-functions): the caller's convention.
static void runRegion(void *, int32_t captures, Region region, ...) {
  va_list rest;
  va_start(rest, region);
  void *captured = captures == 0 ? nullptr : va_arg(rest, void *);
  va_end(rest);
  runInTeam(threadsWanted, [=] {
    int32_t thread = indexInTeam();
    region(&thread, &thread, captured);
  });
}

/// A team of one may be in no region.
static intptr_t takePart(intptr_t, intptr_t team, intptr_t parts,
                         intptr_t finished) {
  return team == 1 ? finished + 1 : nextPart(parts, finished);
}

bool refops::isOpenMPSymbol(llvm::StringRef name) {
  return name.starts_with("__kmpc_") || name.starts_with("omp_");
}

void *refops::findOpenMPFunction(llvm::StringRef name) {
  auto address = [](auto *function) {
    return reinterpret_cast<void *>(function);
  };
  return llvm::StringSwitch<void *>(name)
      .Case("__kmpc_global_thread_num", address(threadNumber))
      .Case("__kmpc_push_num_threads", address(wantThreads))
      .Case("__kmpc_fork_call", address(runRegion))
      .Case(mlir::ref::kNextPartFunction, address(takePart))
      .Case("omp_get_num_threads", address(teamSize))
      .Case("omp_get_thread_num", address(indexInTeam))
      .Default(nullptr);
}
