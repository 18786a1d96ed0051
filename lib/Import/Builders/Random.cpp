#include "Import/Builders/Random.h"

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Normalization.h"
#include "Import/Builders/Repeat.h"
#include "Import/Builders/Scan.h"
#include "Target/Interface.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/xxhash.h"

namespace mlir::ref::importer {

/// Scatters an i32 or an i64 one to one, as MurmurHash3 ends.
static Value mix(OpsBuilder &b, Value x) {
  auto number = [&](uint64_t bits) {
    return integerConstant(b, x.getType(), static_cast<int64_t>(bits));
  };
  auto fold = [&](unsigned shift, uint64_t factor) {
    x = arith::XOrIOp::create(b, x,
                              arith::ShRUIOp::create(b, x, number(shift)));
    x = b.createOrFold<arith::MulIOp>(x, number(factor));
  };
  bool isWide = x.getType().isInteger(64);
  fold(isWide ? 33 : 16, isWide ? 0xff51afd7ed558ccd : 0x85ebca6b);
  fold(isWide ? 33 : 13, isWide ? 0xc4ceb9fe1a85ec53 : 0xc2b2ae35);
  fold(isWide ? 33 : 16, 1);
  return x;
}

/// Gives the element's next fraction in [0, 1), with so many bits.
using FractionFn = function_ref<Value(unsigned bits)>;

static Value draw(GraphBuilder &b, ArrayRef<Size> shape, Type element,
                  OwnSeed own, function_ref<Value(FractionFn)> body) {
  require(element.isFloat(), "it draws floats, not {0}", describe(element));
  Type real = computeType(element),
       word = b.getIntegerType(real.getIntOrFloatBitWidth());
  // Stands for the layer's key until bindSeed, which sees the finished loops.
  auto key =
      UnrealizedConversionCastOp::create(b, b.getI64Type(), ValueRange());
  // Or two layers would be merged as a common subexpression.
  key->setAttr("layer", DistinctAttr::create(b.getUnitAttr()));
  if (own)
    key->setAttr(kSeedAttr, b.getI64IntegerAttr(*own));
  Value numbers = mapElements(b, shape, real, {}, [&](ValueRange) {
    Value index = integerConstant(b, word, 0), next = key.getResult(0);
    for (auto [axis, size] : llvm::enumerate(shape)) {
      index = b.createOrFold<arith::MulIOp>(
          index, convertElements(b, b.valueOf(size), word));
      index = b.createOrFold<arith::AddIOp>(
          convertElements(b, linalg::IndexOp::create(b, axis), word), index);
    }
    return body([&](unsigned bits) -> Value {
      // After one round, a key would only shift the same run of numbers.
      Value hash = index;
      for (int round = 0; round < 2; ++round) {
        next = mix(b, next);
        hash = mix(
            b, arith::AddIOp::create(b, hash, convertElements(b, next, word)));
      }
      hash = arith::ShRUIOp::create(
          b, hash,
          integerConstant(b, word, word.getIntOrFloatBitWidth() - bits));
      return arith::MulFOp::create(
          b, convertElements(b, hash, real),
          floatConstant(b, real, std::ldexp(1, -static_cast<int>(bits))));
    });
  });
  return convert(b, b.shaped(numbers, shape), element);
}

static unsigned precisionOf(Type element) {
  return cast<FloatType>(element).getFPMantissaWidth();
}

Value uniform(GraphBuilder &b, ArrayRef<Size> shape, Type element,
              OwnSeed own) {
  // With more bits than the type holds, some would round to 1.
  return draw(b, shape, element, own,
              [&](FractionFn next) { return next(precisionOf(element)); });
}

Value normal(GraphBuilder &b, ArrayRef<Size> shape, Type element, OwnSeed own) {
  // Box and Muller's transform.
  return draw(b, shape, element, own, [&](FractionFn next) -> Value {
    Type real = computeType(element);
    auto times = [&](Value x, double factor) -> Value {
      return arith::MulFOp::create(b, x, floatConstant(b, real, factor));
    };
    Value height = next(precisionOf(real)), turn = next(precisionOf(real));
    height = arith::SubFOp::create(b, floatConstant(b, real, 1), height);
    Value radius =
        math::SqrtOp::create(b, times(math::LogOp::create(b, height), -2));
    return arith::MulFOp::create(
        b, radius, math::CosOp::create(b, times(turn, 2 * llvm::numbers::pi)));
  });
}

Value multinomial(GraphBuilder &b, Value logits, Size count, OwnSeed own) {
  requireRank(logits, 2, "input");
  Type f64 = b.getF64Type(), i64 = b.getI64Type();
  Size classes = b.shapeOf(logits)[1];
  b.check(Predicate::sgt, classes, b.size(0), "it has {0} classes");
  b.checkNotNegative(count);
  // In f32, the sums would lose a large vocabulary's rare words.
  Value sums = scan(b, Binary::Add,
                    convert(b, softmax(b, widened(b, logits), 1), f64), 1,
                    /*exclusive=*/false, /*reverse=*/false);
  auto at = [&](Value columns) { return take(b, sums, columns, 1, 1); };
  auto number = [&](Size size) { return scalarOfSize(b, size); };
  Value drawn = uniform(b, {b.shapeOf(logits)[0], count}, f64, own);
  Value last =
      plus(b, convert(b, drawn, i64), number(b.subtract(classes, b.size(1))));
  drawn = binary(b, Binary::Mul, drawn, at(last));
  // Halves the way down to the first column whose sum is above the draw.
  Size steps = b.ceilLog2(classes);
  return repeat(b, steps, last, [&](Size step, Values state) -> Values {
    Size stride = b.compute<arith::ShLIOp>(
        b.size(1), b.subtract(steps, b.add(step, b.size(1))));
    Value lower =
        binary(b, Binary::Max, binary(b, Binary::Sub, state[0], number(stride)),
               scalar(b, i64, 0));
    return {select(b, binary(b, Binary::Greater, at(lower), drawn), lower,
                   state[0])};
  })[0];
}

/// Gives the loop a count of its trips, as each region's last argument.
static void countTrips(scf::WhileOp loop) {
  OpsBuilder b(loop.getLoc(), loop);
  Type i64 = b.getI64Type();
  auto counted = scf::WhileOp::create(
      b,
      llvm::to_vector(llvm::concat<const Type>(
          llvm::to_vector(loop.getResultTypes()), ArrayRef(i64))),
      loop.getInits());
  counted->setAttrs(loop->getAttrs());
  counted.getBefore().takeBody(loop.getBefore());
  counted.getAfter().takeBody(loop.getAfter());
  b.setInsertionPoint(counted);
  counted.getInitsMutable().append(integerConstant(b, i64, 0));
  counted.getConditionOp().getArgsMutable().append(
      counted.getBefore().addArgument(i64, b.getLoc()));
  b.setInsertionPoint(counted.getYieldOp());
  Value trip = counted.getAfter().addArgument(i64, b.getLoc());
  counted.getYieldOp().getResultsMutable().append(
      b.createOrFold<arith::AddIOp>(trip, integerConstant(b, i64, 1)));
  loop.replaceAllUsesWith(counted.getResults().drop_back());
  loop.erase();
}

void bindSeed(func::FuncOp function) {
  SmallVector<UnrealizedConversionCastOp> keys;
  function.walk([&](UnrealizedConversionCastOp key) { keys.push_back(key); });
  if (keys.empty())
    return;
  function.walk([](scf::WhileOp loop) {
    if (loop.walk([](UnrealizedConversionCastOp) {
              return WalkResult::interrupt();
            })
            .wasInterrupted())
      countTrips(loop);
  });
  OpsBuilder b(function.getLoc(), function);
  Type i64 = b.getI64Type();
  (void)function.insertArgument(
      function.getNumArguments(), i64,
      b.getDictionaryAttr(b.getNamedAttr(kSeedAttr, b.getUnitAttr())),
      b.getLoc());
  // By name, a layer draws the same whichever others are imported.
  llvm::StringMap<int64_t> namesakes;
  for (UnrealizedConversionCastOp standIn : keys) {
    b.setInsertionPoint(standIn);
    Value key = function.getArguments().back();
    auto take = [&](Value part) {
      key =
          arith::AddIOp::create(b, mix(b, key), convertElements(b, part, i64));
    };
    StringRef name = cast<NameLoc>(standIn.getLoc()).getName();
    auto own = standIn->getAttrOfType<IntegerAttr>(kSeedAttr);
    if (own)
      key = arith::AndIOp::create(b, key, integerConstant(b, i64, UINT32_MAX));
    take(integerConstant(b, i64,
                         own ? own.getInt()
                             : static_cast<int64_t>(llvm::xxh3_64bits(name))));
    // A key of 0 would stay 0.
    take(integerConstant(b, i64, ++namesakes[name]));
    for (Region *region = standIn->getParentRegion(); region;
         region = region->getParentRegion()) {
      if (isa<scf::ForOp>(region->getParentOp()))
        take(region->getArguments().front());
      else if (isa<scf::WhileOp>(region->getParentOp()))
        take(region->getArguments().back());
    }
    standIn.getResult(0).replaceAllUsesWith(key);
    standIn.erase();
  }
}

} // namespace mlir::ref::importer
