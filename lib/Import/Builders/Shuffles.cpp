#include "Import/Builders/Shuffles.h"

#include "Import/Builders/Shapes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ref::importer {

static Size sideOf(GraphBuilder &b, int64_t block) {
  constexpr int64_t kMost = 1 << 20;
  require(block > 0 && block <= kMost, "its block size must be from 1 to {0}",
          kMost);
  return b.size(block);
}

/// Splits the axes as `fine` says, permutes them, and joins them into `coarse`.
static Value shuffle(GraphBuilder &b, Value x, ArrayRef<Size> fine,
                     ArrayRef<int64_t> order, ArrayRef<Size> coarse) {
  return reshape(b, transpose(b, reshape(b, x, fine), order), coarse);
}

Value depthToSpace(GraphBuilder &b, Value image, Channels channels,
                   int64_t block, bool placeIsLast) {
  requireRank(image, 4, "image");
  Geometry how{channels, SmallVector<Sliding>(2)};
  Shape from = b.shapeOf(image);
  Size side = sideOf(b, block),
       depth = b.quotient(from[how.channelAxis()], {side, side});
  Size rows = from[how.spatialAxis(0)], columns = from[how.spatialAxis(1)];
  int64_t first = how.channelAxis(), row = channels == Channels::First ? 4 : 1;
  int64_t place = placeIsLast ? first + 1 : first;
  return shuffle(
      b, image,
      how.arrange<Size>(from[0],
                        placeIsLast ? Shape{depth, side, side}
                                    : Shape{side, side, depth},
                        {rows, columns}),
      how.arrange<int64_t>(0, placeIsLast ? first : first + 2,
                           {row, place, row + 1, place + 1}),
      how.arrange<Size>(from[0], depth,
                        {b.product({rows, side}), b.product({columns, side})}));
}

Value spaceToDepth(GraphBuilder &b, Value image, Channels channels,
                   int64_t block, bool placeIsLast) {
  requireRank(image, 4, "image");
  Geometry how{channels, SmallVector<Sliding>(2)};
  Shape from = b.shapeOf(image);
  Size side = sideOf(b, block), depth = from[how.channelAxis()];
  Size rows = b.quotient(from[how.spatialAxis(0)], side);
  Size columns = b.quotient(from[how.spatialAxis(1)], side);
  int64_t row = how.spatialAxis(0),
          channel = channels == Channels::First ? 1 : 5;
  return shuffle(
      b, image, how.arrange<Size>(from[0], depth, {rows, side, columns, side}),
      how.arrange<int64_t>(0,
                           placeIsLast ? Integers{channel, row + 1, row + 3}
                                       : Integers{row + 1, row + 3, channel},
                           {row, row + 2}),
      how.arrange<Size>(from[0], b.product({side, side, depth}),
                        {rows, columns}));
}

namespace {

/// [batch, steps, side, steps, side, ..., others...], and the order that puts
/// the sides in front.
struct BlocksOfPixels {
  BlocksOfPixels(GraphBuilder &b, Value x, ArrayRef<int64_t> block)
      : shape(b.shapeOf(x)) {
    require(shape.size() > block.size(),
            "its block has more axes than its image");
    for (auto [index, side] : llvm::enumerate(block)) {
      sides.push_back(sideOf(b, side));
      order.push_back(static_cast<int64_t>(2 * index + 2));
    }
    for (int64_t axis : llvm::seq<int64_t>(shape.size() + block.size()))
      if (!llvm::is_contained(order, axis))
        order.push_back(axis);
  }

  Shape shape, sides;
  Integers order;
};

} // namespace

Value batchToSpace(GraphBuilder &b, Value x, ArrayRef<int64_t> block) {
  auto [shape, sides, order] = BlocksOfPixels(b, x, block);
  shape[0] = b.quotient(shape[0], sides);
  Shape fine(sides);
  fine.append(shape);
  for (auto [size, side] : llvm::zip(llvm::drop_begin(shape), sides))
    size = b.product({size, side});
  return shuffle(b, x, fine, invertPermutationVector(order), shape);
}

Value spaceToBatch(GraphBuilder &b, Value x, ArrayRef<int64_t> block) {
  auto [shape, sides, order] = BlocksOfPixels(b, x, block);
  for (auto [size, side] : llvm::zip(llvm::drop_begin(shape), sides))
    size = b.quotient(size, side);
  Shape moved(sides);
  moved.append(shape);
  shape[0] = b.product({b.product(sides), shape[0]});
  return shuffle(b, x, applyPermutation(moved, invertPermutationVector(order)),
                 order, shape);
}

} // namespace mlir::ref::importer
