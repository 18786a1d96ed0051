// Discrete Fourier transforms.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_FOURIER_H
#define REFOPS_LIB_IMPORT_BUILDERS_FOURIER_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

struct Fourier {
  /// The input is cut to this, or padded with zeros.
  Size length;
  bool isInverse = false;
  /// The spectrum is that of a real signal, without its mirrored half.
  bool isOneSided = false;
};

/// Along the last axis. The one before it holds the real parts and, if its size
/// is 2, the imaginary ones.
Value fourier(GraphBuilder &b, Value x, const Fourier &how);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_FOURIER_H
