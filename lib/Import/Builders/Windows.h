// The windows that a convolution or a pooling reads from an image.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_WINDOWS_H
#define REFOPS_LIB_IMPORT_BUILDERS_WINDOWS_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

/// An image has its batch first. Its other axes, but for this one, are spatial.
enum class Channels : uint8_t { First, Last };

/// How a window moves along one axis of an image.
struct Sliding {
  int64_t stride = 1, dilation = 1;
  int64_t before = 0, after = 0;
  /// In place of those two: as much padding as gives `size / stride` windows,
  /// with the odd element after the image or before it.
  enum class Same : uint8_t { No, OddAfter, OddBefore } same = Same::No;
  /// Whether a last window counts that runs over the padding's end.
  bool roundsUp = false;

  /// From a window's first tap to its last. Refuses numbers that make no sense.
  int64_t reachOf(int64_t taps) const;
};

struct Geometry {
  Channels channels = Channels::First;
  SmallVector<Sliding> axes;

  int64_t channelAxis() const {
    return channels == Channels::First ? 1
                                       : 1 + static_cast<int64_t>(axes.size());
  }
  int64_t spatialAxis(size_t index) const {
    return static_cast<int64_t>(index) + (channels == Channels::First ? 2 : 1);
  }

  /// Sizes or indices in the order of an image.
  template <typename T>
  SmallVector<T> arrange(T batch, ArrayRef<T> ofChannels,
                         ArrayRef<T> spatial) const {
    SmallVector<T> all(spatial);
    all.insert(channels == Channels::First ? all.begin() : all.end(),
               ofChannels.begin(), ofChannels.end());
    all.insert(all.begin(), batch);
    return all;
  }
};

class Windows {
public:
  Windows(GraphBuilder &b, Value image, const Geometry &geometry,
          ArrayRef<Size> window);

  struct Axis {
    int64_t taps;
    /// Of the image, its padding as the model has it, and the windows.
    Size size, before, after, count;
  };
  SmallVector<Axis> axes;

  /// Of a result with these axes of channels.
  Shape shapeOf(ArrayRef<Size> channels) const;

  /// With as much padding as the windows read. A null `fill` stands for 0.
  Value padded(Value image, Value fill = {}) const;

  // The loops of an op are the axes of its result, of which `channelAxes` are
  // channels, then the taps, and then any others.
  SmallVector<AffineExpr> channelLoops(size_t channelAxes) const;
  SmallVector<AffineExpr> tapLoops(size_t channelAxes) const;
  /// Into the padded image, whose own axes of channels take `channels`.
  SmallVector<AffineExpr> indices(size_t channelAxes,
                                  ArrayRef<AffineExpr> channels) const;

private:
  SmallVector<AffineExpr> loops(size_t first, size_t count) const;

  GraphBuilder &b;
  Geometry geometry;
  Size batch;
};

/// The windows along an axis of `size`.
Windows::Axis settle(GraphBuilder &b, const Sliding &how, Size size,
                     int64_t taps);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_WINDOWS_H
